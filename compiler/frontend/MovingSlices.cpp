#include "compiler/frontend/MovingSlices.h"

#include "compiler/frontend/Records.h"

#include <llvm/ADT/SetVector.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::frontend {
namespace {

/// Finds `stop - start` by writing it as a sum of multiples of values, which must cancel. The
/// arithmetic wraps, as the program's does.
class Distance {
public:
  explicit Distance(Context &context) : context(context) {}

  std::optional<int64_t> between(Value start, Value stop) {
    visit(start);
    visit(stop);
    DenseMap<Value, uint64_t> factors;
    --factors[start];
    ++factors[stop];
    for (Value value : llvm::reverse(visited)) {
      const uint64_t factor = factors.lookup(value);
      const Terms terms = termsOf(value);
      for (auto [part, own] : terms)
        factors[part] += factor * own;
      if (terms.empty() && factor != 0)
        add(value, factor);
    }
    if (llvm::any_of(unknowns, [](const auto &term) { return term.second != 0; }))
      return std::nullopt;
    return static_cast<int64_t>(known);
  }

private:
  /// Values, each with its factor.
  using Terms = SmallVector<std::pair<Value, uint64_t>, 2>;

  std::optional<uint64_t> constantOf(Value value) {
    const reference::Array *found = context.constants.evaluate(value);
    return found ? std::optional<uint64_t>(found->front().integer()) : std::nullopt;
  }

  /// None for a constant, and for what is no sum of other values.
  Terms termsOf(Value value) {
    auto op = value.getDefiningOp<evo::ApplyOp>();
    if (!op || context.constants.isConstant(value))
      return {};
    OperandRange inputs = op.getInputs();
    if (op.getFn() == Fn::Add || op.getFn() == Fn::Sub)
      return {{inputs[0], 1}, {inputs[1], op.getFn() == Fn::Add ? 1 : UINT64_MAX}};
    if (op.getFn() == Fn::Neg)
      return {{inputs[0], UINT64_MAX}};
    if (op.getFn() == Fn::Convert && elementTypeOf(inputs[0]).isInteger(32))
      return {{inputs[0], 1}};
    if (op.getFn() == Fn::Mul)
      for (unsigned side : {0, 1})
        if (const std::optional<uint64_t> factor = constantOf(inputs[side]))
          return {{inputs[1 - side], *factor}};
    return {};
  }

  /// A value comes after its terms.
  void visit(Value value) {
    if (visited.contains(value))
      return;
    for (auto [part, factor] : termsOf(value))
      visit(part);
    visited.insert(value);
  }

  void add(Value value, uint64_t factor) {
    if (const std::optional<uint64_t> constant = constantOf(value)) {
      known += factor * *constant;
      return;
    }
    auto *same =
        llvm::find_if(unknowns, [&](const auto &term) { return areEqual(term.first, value); });
    if (same == unknowns.end())
      unknowns.emplace_back(value, factor);
    else
      same->second += factor;
  }

  /// Whether they are one expression, written twice. Each draw has a site of its own.
  bool areEqual(Value a, Value b) {
    Operation *x = a.getDefiningOp(), *y = b.getDefiningOp();
    if (a == b || !x || !y)
      return a == b;
    if (auto found = compared.find({a, b}); found != compared.end())
      return found->second;
    const bool isIt = x->getName() == y->getName() && a.getType() == b.getType() &&
                      x->getNumResults() == 1 && x->getNumRegions() == 0 && isMemoryEffectFree(x) &&
                      x->getAttrDictionary() == y->getAttrDictionary() &&
                      llvm::equal(x->getOperands(), y->getOperands(),
                                  [&](Value p, Value q) { return areEqual(p, q); });
    return compared[{a, b}] = isIt;
  }

  Context &context;
  llvm::SetVector<Value> visited;
  uint64_t known = 0;
  Terms unknowns;
  DenseMap<std::pair<Value, Value>, bool> compared;
};

} // namespace

Value MovingSlice::indices(evo::GraphBuilder &graph, ArrayRef<int64_t> shape, int64_t axis) const {
  Value offsets = graph.iota(shape, axis);
  if (step != 1 && count > 1)
    offsets = graph.apply(Fn::Mul, {offsets, graph.intConstant(step)});
  return graph.apply(Fn::Add, {first, offsets});
}

bool isMoving(Context &context, const Subscript &subscript) {
  return subscript.slice && !(isConstant(context, (*subscript.slice)[0]) &&
                              isConstant(context, (*subscript.slice)[1]));
}

static Value toBound(Context &context, const Object &bound) {
  Value tensor = toTensor(context, bound);
  if (!elementTypeOf(tensor).isInteger(64))
    tensor = toTensorOf(context, bound, context.builder.getI32Type(), "a slice's bound");
  if (rankOf(tensor) > 0)
    context.fail(
        bound.span,
        fmt::format("a slice's bound must be one int, but this is {}", describe(context, {tensor})),
        "for k elements from each of several places, write x[starts[:, none] + arange(k)]");
  return tensor;
}

static int64_t distanceOf(Context &context, const Subscript &subscript) {
  const auto &[start, stop, step] = *subscript.slice;
  std::optional<int64_t> distance;
  if (!start.isNone() && !stop.isNone()) {
    Value first = toBound(context, start);
    distance = Distance(context).between(first, toBound(context, stop));
  }
  if (!distance)
    context.fail(subscript.index.span,
                 "a slice's length must be known at compile time, since every shape is static",
                 "write x[i : i + k] with a constant k; for a length that varies, use a mask");
  // Nothing that far apart fits any axis.
  return std::clamp<int64_t>(*distance, INT64_MIN / 4, INT64_MAX / 4);
}

MovingSlice resolveMovingSlice(Context &context, const Subscript &subscript, int64_t extent) {
  const Span span = subscript.index.span;
  const int64_t distance = distanceOf(context, subscript);
  const int64_t step = stepOf(context, *subscript.slice);
  const int64_t count = llvm::divideCeilSigned(distance, step);
  if (count <= 0)
    context.fail(span, fmt::format("this slice of an axis of length {} is empty", extent));
  const int64_t reach = (count - 1) * step;
  if (std::abs(reach) >= extent)
    context.fail(span, fmt::format("this slice spans {} elements, but the axis has only {}",
                                   std::abs(reach) + 1, extent));

  Value start = toIndexTensor(context, (*subscript.slice)[0]);
  evo::GraphBuilder graph = context.at(span);
  auto number = [&](int64_t value) {
    return graph.intConstant(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
  };
  Value lowest = number(std::max<int64_t>(-reach, 0));
  Value highest = number(extent - 1 - std::max<int64_t>(reach, 0));
  Value isFromEnd = graph.apply(Fn::Less, {start, number(0)});
  Value first =
      graph.apply(Fn::Where, {isFromEnd, graph.apply(Fn::Add, {start, number(extent)}), start});
  Value leaves = graph.apply(
      Fn::Or, {graph.apply(Fn::Less, {first, lowest}), graph.apply(Fn::Less, {highest, first})});
  context.forbid(span, leaves,
                 fmt::format("a slice is out of range for an axis of length {}", extent));
  Value oneIsNegative = graph.apply(Fn::Less, {start, number(std::max<int64_t>(-distance, 0))});
  Value oneIsNot = graph.apply(Fn::LessEqual, {number(std::min<int64_t>(-distance, 0)), start});
  context.forbid(span, graph.apply(Fn::And, {oneIsNegative, oneIsNot}),
                 "only one bound of a slice is negative, and so counts from the end");
  return {graph.apply(Fn::Minimum, {graph.apply(Fn::Maximum, {first, lowest}), highest}), step,
          count};
}

} // namespace evoc::frontend
