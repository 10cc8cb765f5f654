// A value is stored if it must be, or if it is costly and would otherwise be computed more than
// once.
#include "compiler/transforms/fusion/StoreRules.h"

#include "compiler/transforms/Work.h"

using namespace mlir;

namespace evoc::transforms {

// Anything up to `cheapCost` costs no more than a store and a load.
constexpr int64_t cheapCost = 4, highCost = 100;

// Past this even a cheap value is stored, which bounds the size of the code.
constexpr size_t maxAccesses = 16;

StoreRules::StoreRules(evo::ProgramOp program, bool fusing) : fusing(fusing) {
  program.walk([&](Operation *op) { estimateCost(op); });
}

void StoreRules::estimateCost(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumRegions() > 0 || evo::isLibraryStep(op) ||
      isa<evo::ScatterOp, evo::MaterializeOp>(op))
    return;
  bool isReduction = isa<evo::ReduceOp, evo::DotOp>(op);
  int64_t own =
      isReduction || workPerElement(op) > 1 ? highCost : static_cast<int64_t>(workPerElement(op));
  Cost cost{own, isa<evo::RandomOp>(op) ? 0 : own};
  // A gather's source and a reduction are judged by themselves, and a scalar's cost is spread over
  // all the elements.
  for (Value operand : op->getOperands().drop_front(isa<evo::GatherOp>(op) ? 1 : 0)) {
    if (isa_and_nonnull<evo::ReduceOp, evo::DotOp>(operand.getDefiningOp()) ||
        (rankOf(operand) == 0 && rankOf(op->getResult(0)) > 0))
      continue;
    cost.all += costs.lookup(operand).all;
    cost.withoutDraws += costs.lookup(operand).withoutDraws;
  }
  int64_t sourceElements = isa<evo::RandomOp, evo::ConstantOp, evo::ParamOp>(op)
                               ? elementCount(shapeOf(op->getResult(0)))
                               : 1;
  for (Value operand : op->getOperands())
    sourceElements =
        std::max(sourceElements, costs.contains(operand) ? costs.at(operand).sourceElements
                                                         : elementCount(shapeOf(operand)));
  costs[op->getResult(0)] = {std::min(cost.all, highCost), std::min(cost.withoutDraws, highCost),
                             sourceElements};
}

bool isRowLocal(Value value, const Task &reader, const Access &access) {
  if (reader.kind == Task::Kind::Library || reader.kind == Task::Kind::Loop)
    return false;
  size_t axis = rowAxisOf(shapeOf(value));
  // A map writes its results along their first axis.
  if (value.getDefiningOp<evo::MapOp>() && axis != 0)
    return false;
  int64_t rows = rankOf(value) == 0 ? 1 : shapeOf(value)[axis];
  return reader.rows() == rows && (rows == 1 || access.terms[axis] == Term{0});
}

static bool wouldRepeat(Value value, const Access &access) {
  // What depends on no loop is computed once per thread, unless it is a loop itself.
  if (access.depth() < 0 && !isa<evo::ReduceOp, evo::DotOp>(value.getDefiningOp()))
    return false;
  // Padding may add a few trips.
  return access.trips() >= 2 * static_cast<double>(elementCount(shapeOf(value))) ||
         access.isScattered();
}

static bool isReadAFewTimes(Value value, ArrayRef<Access> reads) {
  constexpr size_t mostReads = 4;
  return reads.size() <= mostReads &&
         llvm::none_of(reads, [&](const Access &each) { return wouldRepeat(value, each); });
}

/// A large draw that would have to last from one kernel to the next.
bool StoreRules::isBetterDrawnAgain(Value value, ArrayRef<Access> reads) const {
  constexpr int64_t leastElements = 1 << 20;
  return costs.lookup(value).withoutDraws <= cheapCost &&
         !isa<evo::ReduceOp, evo::DotOp>(value.getDefiningOp()) &&
         elementCount(shapeOf(value)) >= leastElements && isReadAFewTimes(value, reads) &&
         !llvm::all_of(reads,
                       [&](const Access &each) { return isRowLocal(value, *each.task, each); });
}

/// A value for each pair of two large sets, which would take memory in the square of their size.
bool StoreRules::isPairwise(Value value, ArrayRef<Access> reads) const {
  constexpr int64_t leastElements = 1 << 22, leastRowElements = 1 << 10, leastGrowth = 32;
  const int64_t elements = elementCount(shapeOf(value));
  return elements >= leastElements && elements / shapeOf(value)[0] >= leastRowElements &&
         costs.contains(value) && elements / leastGrowth >= costs.at(value).sourceElements &&
         isReadAFewTimes(value, reads);
}

/// Part of a tensor that is updated in place. Read later, it would keep the whole old tensor alive.
static bool isPartOfChangingTensor(Operation *op) {
  if (!isa<evo::GatherOp, evo::ViewOp>(op))
    return false;
  Value whole = op->getOperand(0);
  if (auto view = whole.getDefiningOp<evo::ViewOp>())
    whole = view.getSource();
  bool isCarried =
      isa<BlockArgument>(whole) && isa<evo::WhileOp>(whole.getParentBlock()->getParentOp());
  bool changes = isCarried ||
                 isa_and_nonnull<evo::ScatterOp, evo::MaterializeOp>(whole.getDefiningOp()) ||
                 llvm::any_of(whole.getUsers(), llvm::IsaPred<evo::ScatterOp, evo::WhileOp>);
  return changes && 2 * elementCount(shapeOf(op->getResult(0))) <= elementCount(shapeOf(whole));
}

/// A map's own row of an input. A loop reads a local copy without gathering from many rows.
static bool isSmallRowOfMap(Operation *op) {
  constexpr int64_t mostElements = 1024;
  auto gather = dyn_cast<evo::GatherOp>(op);
  return gather && isa<evo::MapOp>(op->getParentOp()) &&
         elementCount(shapeOf(gather)) <= mostElements &&
         gather.getIndices().front() == op->getBlock()->getArgument(0);
}

bool StoreRules::shouldStore(Value value, ArrayRef<Access> reads) const {
  Operation *op = value.getDefiningOp();
  bool isReadInside = llvm::any_of(
      reads, [&](const Access &each) { return each.task->block != value.getParentBlock(); });
  if (isa<evo::MaterializeOp>(op) || required.contains(value))
    return true;
  if (isa<evo::SeedOp>(op))
    return false;
  if (isa<evo::GenerationOp>(op))
    return llvm::any_of(reads, [&](const Access &each) {
      const Task *outermost = each.task;
      while (outermost->parent)
        outermost = outermost->parent;
      return outermost->block != op->getBlock();
    });
  if (llvm::any_of(shapeOf(value), [](int64_t extent) { return extent > longestAxis; }))
    return false;
  if (!fusing || reads.size() > maxAccesses || isPartOfChangingTensor(op))
    return true;
  if (isView(op) || costs.lookup(value).all <= cheapCost)
    return isReadInside && isSmallRowOfMap(op);
  if (isReadInside)
    return true;
  return (reads.size() > 1 || wouldRepeat(value, reads.front())) &&
         !isBetterDrawnAgain(value, reads) && !isPairwise(value, reads);
}

} // namespace evoc::transforms
