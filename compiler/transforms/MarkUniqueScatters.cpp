// Marks a scatter whose indices all differ, so that lanes can share its updates.
// Needs the roles inlined and the composites still there. Guarantees that a mark is true of every
// run: it rests on where the indices come from, never on a user's word.
#include "compiler/analysis/Ranges.h"
#include "compiler/transforms/Passes.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

#define GEN_PASS_DEF_MARKUNIQUESCATTERSPASS
#include <compiler/transforms/Passes.h.inc>

static bool readsNothingTwice(evo::ViewOp view) {
  return llvm::all_of(llvm::enumerate(shapeOf(view)), [&](auto axis) {
    const int64_t *source = llvm::find(view.getAxes(), axis.index());
    return axis.value() == 1 ||
           (source != view.getAxes().end() && view.getStrides()[source - view.getAxes().begin()]);
  });
}

static bool areDistinct(Value indices, Ranges &ranges) {
  Operation *op = indices.getDefiningOp();
  if (!op)
    return false;
  if (isa<evo::TopKOp>(op) || evo::isComposite(op, "order"))
    return true;
  if (auto iota = dyn_cast<evo::IotaOp>(op))
    return shapeOf(iota)[iota.getAxis()] == elementCount(shapeOf(iota));
  if (auto view = dyn_cast<evo::ViewOp>(op))
    return readsNothingTwice(view) && areDistinct(view.getSource(), ranges);
  if (auto reshape = dyn_cast<evo::ReshapeOp>(op))
    return areDistinct(reshape.getSource(), ranges);
  if (auto gather = dyn_cast<evo::GatherOp>(op))
    return areDistinct(gather.getSource(), ranges) && areDistinct(gather.getIndices()[0], ranges);
  auto apply = dyn_cast<evo::ApplyOp>(op);
  if (!apply)
    return false;
  Value kept = ranges.chosenInput(apply);
  if (apply.getFn() == Fn::Add || apply.getFn() == Fn::Sub)
    for (unsigned scalar : {0, 1})
      if (rankOf(apply.getInputs()[scalar]) == 0)
        kept = apply.getInputs()[1 - scalar];
  return kept && kept.getType() == apply.getType() && areDistinct(kept, ranges);
}

EVOC_PASS(MarkUniqueScattersPass) {
  Ranges ranges;
  getOperation().walk([&](evo::ScatterOp scatter) {
    if (llvm::any_of(scatter.getIndices(), [&](Value each) { return areDistinct(each, ranges); }))
      scatter.setUnique(true);
  });
}

} // namespace evoc::transforms
