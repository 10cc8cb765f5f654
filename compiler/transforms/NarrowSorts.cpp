// Tells each sort how many of its first places are used, and lets a map yield only as much of a
// sorted row. Needs maps batched and views joined. Guarantees that no place past those decides any
// result, though one may still be computed with.
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"

using namespace mlir;

namespace evoc::transforms {

#define GEN_PASS_DEF_NARROWSORTSPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

/// How far along its last axis each value is used.
class UsedLengths {
public:
  int64_t of(Value value) {
    if (!known.contains(value)) {
      int64_t length = 1;
      for (OpOperand &use : value.getUses())
        length = std::max(length, of(use));
      known[value] = length;
    }
    return known[value];
  }

  /// The results of maps that a sort leads to, from the outermost in.
  llvm::SetVector<OpResult> yielded;

private:
  int64_t of(evo::ViewOp view) {
    const int64_t along = view.getAxes().back(), first = view.getOffsets().back();
    if (along < 0)
      return first + 1;
    const int64_t count = along == rankOf(view) - 1 ? of(view.getResult()) : shapeOf(view)[along];
    return std::max(first, first + view.getStrides().back() * (count - 1)) + 1;
  }

  int64_t of(OpOperand &use) {
    Operation *user = use.getOwner();
    const int64_t whole = shapeOf(use.get()).back();
    if (auto view = dyn_cast<evo::ViewOp>(user))
      return of(view);
    if (isa<evo::YieldOp>(user) && isa<evo::MapOp>(user->getParentOp())) {
      OpResult result = user->getParentOp()->getResult(use.getOperandNumber());
      const int64_t length = of(result);
      yielded.insert(result);
      return length;
    }
    const bool picksElements = isa<evo::GatherOp>(user) && use.getOperandNumber() > 0 &&
                               rankOf(user->getResult(0)) == rankOf(use.get());
    const bool keepsRows =
        isa<evo::ReshapeOp>(user) && shapeOf(user->getResult(0)).take_back() == ArrayRef(whole);
    return isa<evo::ApplyOp>(user) || picksElements || keepsRows ? of(user->getResult(0)) : whole;
  }

  DenseMap<Value, int64_t> known;
};

/// Its users get the old shape back by padding, which they never read.
void narrowResult(OpResult result, int64_t length) {
  Operation *map = result.getOwner(), *yield = bodyOf(map).getTerminator();
  OpOperand &row = yield->getOpOperand(result.getResultNumber());
  const int64_t whole = shapeOf(result).back(), last = rankOf(result) - 1;
  OpBuilder builder(yield);
  evo::GraphBuilder graph(builder, result.getLoc());
  row.set(graph.slice(row.get(), last - 1, 0, length));
  result.setType(RankedTensorType::get(joinShapes(shapeOf(result).drop_back(), {length}),
                                       elementTypeOf(result)));
  builder.setInsertionPointAfter(map);
  Value padded = graph.pad(result, last, whole, graph.number(elementTypeOf(result), 0));
  result.replaceAllUsesExcept(padded, padded.getDefiningOp());
}

} // namespace

EVOC_PASS(NarrowSortsPass) {
  UsedLengths lengths;
  getOperation().walk([&](evo::SortOp sort) { sort.setWanted(lengths.of(sort.getResult())); });
  for (OpResult result : lengths.yielded)
    if (lengths.of(result) < shapeOf(result).back())
      narrowResult(result, lengths.of(result));
}

} // namespace evoc::transforms
