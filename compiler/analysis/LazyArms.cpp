#include "compiler/analysis/LazyArms.h"

#include "compiler/costs/KernelCosts.h"
#include "compiler/costs/Prices.h"

#include <llvm/ADT/MapVector.h>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc {

LazyArms::LazyArms(Operation *rows) {
  Strides alongRows(rows);
  bodyOf(rows).walk([&](SweepOp sweep) {
    findIn(*sweep.getBody(), [&](Value condition) {
      return condition.getParentBlock() == &bodyOf(rows) && alongRows.of(condition) == 0;
    });
  });
}

void LazyArms::findIn(Block &block, function_ref<bool(Value)> isSteady) {
  // The operand of a choice that alone needs each op.
  DenseMap<Operation *, OpOperand *> owners;
  llvm::MapVector<OpOperand *, SmallVector<ApplyOp>> owned;
  auto ownerOf = [&](OpOperand &use) -> OpOperand * {
    auto user = dyn_cast<ApplyOp>(use.getOwner());
    if (!user || user->getBlock() != &block)
      return nullptr;
    const bool isArm = user.getFn() == evo::Fn::Where && use.getOperandNumber() > 0 &&
                       isSteady(user.getInputs()[0]);
    return owners.lookup_or(user, isArm ? &use : nullptr);
  };
  for (Operation &op : llvm::reverse(block)) {
    if (!isa<ApplyOp>(op) || op.use_empty())
      continue;
    OpOperand *owner = ownerOf(*op.use_begin());
    if (owner &&
        llvm::all_of(op.getUses(), [&](OpOperand &use) { return ownerOf(use) == owner; })) {
      owners[&op] = owner;
      owned[owner].push_back(cast<ApplyOp>(op));
    }
  }
  for (auto &[operand, ops] : owned) {
    double work = 0;
    for (ApplyOp op : ops)
      work += costs::estimateWork(op);
    if (work <= costs::storeAndLoadWork || arms.contains(operand->getOwner()))
      continue;
    members.insert_range(ops);
    arms[operand->getOwner()] = {operand->getOperandNumber(), llvm::to_vector(llvm::reverse(ops))};
  }
}

const LazyArms::Arm *LazyArms::of(Operation *choice) const {
  auto found = arms.find(choice);
  return found == arms.end() ? nullptr : &found->second;
}

} // namespace evoc
