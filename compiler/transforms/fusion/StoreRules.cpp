// A value is stored if it must be, or if it is costly and would otherwise be computed more than
// once.
#include "compiler/transforms/fusion/StoreRules.h"

using namespace mlir;

namespace evoc::transforms {

// Past this even a cheap value is stored, which bounds the size of the code.
constexpr size_t maxAccesses = 16;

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

StoreRules::StoreRules(evo::ProgramOp program, bool fusing, int64_t spareBytes)
    : fusing(fusing), spareBytes(spareBytes), elementCosts(costs::estimateElementCosts(program)) {
  program.walk([&](Operation *op) {
    if (isa<evo::ScatterOp, evo::CarryingOp>(op))
      updated.insert_range(op->getOperands());
  });
}

/// A large draw that would have to last from one kernel to the next.
bool StoreRules::isBetterDrawnAgain(Value value, ArrayRef<Access> reads) const {
  constexpr int64_t leastElements = 1 << 20;
  return elementCosts.lookup(value).withoutDraws <= costs::storeAndLoadWork &&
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
         elementCosts.contains(value) &&
         elements / leastGrowth >= elementCosts.at(value).sourceElements &&
         isReadAFewTimes(value, reads);
}

/// It is read flattened, as a sum over several axes reads it, and so would gather all its inputs.
bool StoreRules::isBetterMadeByAxes(Value value, ArrayRef<Access> reads) const {
  // A short row needs no room in the arena.
  constexpr int64_t shortRowBytes = 4 << 10;
  if (llvm::none_of(reads, [](const Access &each) { return each.isDivided(); }))
    return false;
  const costs::ElementCost cost = elementCosts.lookup(value);
  const int64_t bytes = kernel::bytesOf(value);
  const bool isLocal =
      llvm::all_of(reads, [&](const Access &each) { return isRowLocal(value, *each.task, each); });
  const bool gathers =
      cost.hasSweep || (isLocal && isa<evo::ApplyOp>(value.getDefiningOp()) && cost.isRearranged);
  return gathers && (costs::copiesOf(value) * bytes <= spareBytes ||
                     (isLocal && bytes / reads.front().task->rows() <= shortRowBytes));
}

/// Part of a tensor that is updated in place. Read later, it would keep the whole old tensor alive.
bool StoreRules::isPartOfChangingTensor(Operation *op) const {
  if (!isa<evo::GatherOp, evo::ViewOp>(op))
    return false;
  Value whole = op->getOperand(0);
  if (auto view = whole.getDefiningOp<evo::ViewOp>())
    whole = view.getSource();
  // An inner block cannot change it, and keeps it alive anyway.
  if (whole.getParentBlock() != op->getBlock())
    return false;
  bool isCarried =
      isa<BlockArgument>(whole) && isa<evo::CarryingOp>(whole.getParentBlock()->getParentOp());
  bool changes = isCarried ||
                 isa_and_nonnull<evo::ScatterOp, evo::MaterializeOp>(whole.getDefiningOp()) ||
                 updated.contains(whole);
  return changes && 2 * elementCount(shapeOf(op->getResult(0))) <= elementCount(shapeOf(whole));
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
  if (isBetterMadeByAxes(value, reads))
    return true;
  if (op->hasTrait<evo::Rearranges>() || elementCosts.lookup(value).all <= costs::storeAndLoadWork)
    return isReadInside && costs::isRowKeptByLanes(op);
  if (isReadInside)
    return true;
  return (reads.size() > 1 || wouldRepeat(value, reads.front())) &&
         !isBetterDrawnAgain(value, reads) && !isPairwise(value, reads);
}

} // namespace evoc::transforms
