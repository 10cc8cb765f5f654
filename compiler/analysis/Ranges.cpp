#include "compiler/analysis/Ranges.h"

#include "compiler/reference/Array.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc {

static bool isTracked(Type element) { return element.isInteger(1) || element.isInteger(32); }

static Range truth(bool certain, bool possible) { return {certain, possible}; }

std::optional<Range> Ranges::derive(evo::ApplyOp op) {
  OperandRange inputs = op.getInputs();
  if (!isTracked(elementTypeOf(inputs.front())) && op.getFn() != Fn::Scale)
    return std::nullopt;
  Range a = of(inputs[0]), b = inputs.size() > 1 ? of(inputs[1]) : Range();
  bool mayBeEqual = a.low <= b.high && b.low <= a.high;
  bool mustBeEqual = mayBeEqual && a.isExact() && b.isExact();
  switch (op.getFn()) {
  case Fn::Add:
    return Range{a.low + b.low, a.high + b.high};
  case Fn::Sub:
    return Range{a.low - b.high, a.high - b.low};
  case Fn::Mul: {
    auto [low, high] =
        std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    return Range{low, high};
  }
  case Fn::Neg:
    return Range{-a.high, -a.low};
  case Fn::FloorDiv:
    return a.low >= 0 && b.low > 0 ? Range{a.low / b.high, a.high / b.low} : Range();
  case Fn::Mod:
  case Fn::Scale:
    return b.low > 0 ? Range{0, b.high - 1} : Range();
  case Fn::Index:
    return a.low >= 0 ? Range{std::min(a.low, b.low - 1), std::min(a.high, b.high - 1)}
                      : Range{0, b.high - 1};
  case Fn::Minimum:
  case Fn::And:
    return Range{std::min(a.low, b.low), std::min(a.high, b.high)};
  case Fn::Maximum:
  case Fn::Or:
    return Range{std::max(a.low, b.low), std::max(a.high, b.high)};
  case Fn::Less:
    return truth(a.high < b.low, a.low < b.high);
  case Fn::LessEqual:
    return truth(a.high <= b.low, a.low <= b.high);
  case Fn::Equal:
    return truth(mustBeEqual, mayBeEqual);
  case Fn::NotEqual:
    return truth(!mayBeEqual, !mustBeEqual);
  case Fn::Not:
    return Range{1 - a.high, 1 - a.low};
  case Fn::Where:
    return a.isExact() ? of(chosenInput(op)) : b.unite(of(inputs[2]));
  case Fn::Convert:
    return a;
  default:
    return std::nullopt;
  }
}

std::optional<Range> Ranges::derive(Operation *op) {
  Range nothing{INT32_MAX, INT32_MIN};
  if (auto constant = dyn_cast<evo::ConstantOp>(op)) {
    Range range = nothing;
    for (reference::Element each : reference::toArray(cast<DenseElementsAttr>(constant.getValue())))
      range = range.unite({each.integer(), each.integer()});
    return range;
  }
  if (auto concat = dyn_cast<evo::ConcatOp>(op)) {
    Range range = nothing;
    for (Value piece : concat.getPieces())
      range = range.unite(of(piece));
    return range;
  }
  if (auto iota = dyn_cast<evo::IotaOp>(op))
    return Range{0, shapeOf(iota)[iota.getAxis()] - 1};
  if (auto topk = dyn_cast<evo::TopKOp>(op))
    return Range{0, shapeOf(topk.getScores())[0] - 1};
  if (isa<evo::FrontsOp>(op) || evo::isComposite(op, "order"))
    return Range{0, shapeOf(op->getOperand(0)).back() - 1};
  if (isa<evo::GenerationOp>(op))
    return Range{0, INT32_MAX};
  if (auto apply = dyn_cast<evo::ApplyOp>(op))
    return derive(apply);
  auto reduce = dyn_cast<evo::ReduceOp>(op);
  bool picksElement = reduce && (reduce.getKind() == evo::Reduction::Min ||
                                 reduce.getKind() == evo::Reduction::Max);
  if (reduce && reduce.getKind() == evo::Reduction::Sum) {
    Range each = of(reduce.getSource());
    int64_t count = std::min(shapeOf(reduce.getSource())[reduce.getAxis()], longestAxis * 2);
    return Range{each.low * count, each.high * count};
  }
  if (picksElement || isa<evo::ViewOp, evo::ReshapeOp, evo::GatherOp>(op))
    return of(op->getOperand(0));
  return std::nullopt;
}

std::optional<Range> Ranges::derive(BlockArgument argument) {
  Block &body = *argument.getOwner();
  unsigned number = argument.getArgNumber();
  if (auto map = dyn_cast<evo::MapOp>(body.getParentOp()))
    return number == 0 ? Range{0, static_cast<int64_t>(map.getRows()) - 1}
                       : of(map.getInputs()[number - 1]);
  auto loop = dyn_cast<evo::ForOp>(body.getParentOp());
  if (!loop || number > 0)
    return std::nullopt;
  const int64_t first = of(loop.getFirst()).low;
  return Range{first, std::max(of(loop.getEnd()).high - 1, first)};
}

Value Ranges::chosenInput(evo::ApplyOp op) {
  OperandRange inputs = op.getInputs();
  if (op.getFn() == Fn::Where && of(inputs[0]).isExact())
    return inputs[of(inputs[0]).low ? 1 : 2];
  if (op.getFn() == Fn::Index && of(inputs[0]).low >= 0 && of(inputs[0]).high < of(inputs[1]).low)
    return inputs[0];
  bool takesLower = op.getFn() == Fn::Minimum || op.getFn() == Fn::And;
  bool takesHigher = op.getFn() == Fn::Maximum || op.getFn() == Fn::Or;
  if (!isTracked(elementTypeOf(op)) || (!takesLower && !takesHigher))
    return {};
  for (unsigned lower : {0, 1})
    if (of(inputs[lower]).high <= of(inputs[1 - lower]).low)
      return inputs[takesLower ? lower : 1 - lower];
  return {};
}

Range Ranges::of(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Type element = elementTypeOf(value);
  Range range = element.isInteger(1) ? Range{0, 1} : Range();
  if (isTracked(element)) {
    auto argument = dyn_cast<BlockArgument>(value);
    std::optional<Range> derived = argument ? derive(argument) : derive(value.getDefiningOp());
    // Past the type's range a value wraps, and may be anything.
    if (derived && derived->low >= range.low && derived->high <= range.high)
      range = *derived;
  }
  return known[value] = range;
}

} // namespace evoc
