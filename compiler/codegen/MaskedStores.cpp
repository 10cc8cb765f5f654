#include "compiler/codegen/MaskedStores.h"

#include <llvm/ADT/SmallBitVector.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace evoc::codegen {

static void splitMaskedStore(llvm::IntrinsicInst &store, const llvm::Constant &mask) {
  llvm::IRBuilder<> b(&store);
  llvm::Value *values = store.getArgOperand(0), *start = store.getArgOperand(1);
  auto *type = llvm::cast<llvm::FixedVectorType>(values->getType());
  auto storeLanes = [&](unsigned first, unsigned count) {
    b.CreateAlignedStore(
        count == 1 ? b.CreateExtractElement(values, first)
                   : b.CreateShuffleVector(values, llvm::createSequentialMask(first, count, 0)),
        b.CreateConstGEP1_32(type->getElementType(), start, first), llvm::Align(1));
  };
  llvm::SmallBitVector isOn(type->getNumElements());
  for (unsigned lane = 0; lane < isOn.size(); ++lane)
    isOn[lane] = mask.getAggregateElement(lane)->isOneValue();

  if (const unsigned count = isOn.count(); std::cmp_equal(isOn.find_last() + 1, count)) {
    for (unsigned lane = 0; lane < count; lane += llvm::bit_floor(count - lane))
      storeLanes(lane, llvm::bit_floor(count - lane));
    store.eraseFromParent();
    return;
  }
  llvm::SmallVector<llvm::Constant *> kept;
  for (unsigned lane = 0; lane < isOn.size(); ++lane) {
    kept.push_back(b.getInt1(isOn[lane] && isOn[lane ^ 1]));
    if (isOn[lane] && !isOn[lane ^ 1])
      storeLanes(lane, 1);
  }
  store.setArgOperand(store.arg_size() - 1, llvm::ConstantVector::get(kept));
}

void splitMaskedStores(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *store = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (!store || store->getIntrinsicID() != llvm::Intrinsic::masked_store)
      continue;
    if (auto *mask = llvm::dyn_cast<llvm::Constant>(store->getArgOperand(store->arg_size() - 1)))
      splitMaskedStore(*store, *mask);
  }
}

} // namespace evoc::codegen
