#include "compiler/codegen/ExactSelects.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace evoc::codegen {

void hideMinimaAndMaxima(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    auto *select = llvm::dyn_cast<llvm::SelectInst>(&instruction);
    llvm::Value *left = nullptr, *right = nullptr;
    if (!select || !select->getType()->isFPOrFPVectorTy() ||
        llvm::matchSelectPattern(select, left, right).Flavor == llvm::SPF_UNKNOWN)
      continue;
    // A freeze costs nothing, and its result is no longer the value that was compared.
    for (llvm::Use &side : llvm::drop_begin(select->operands()))
      if (!llvm::isa<llvm::Constant>(side))
        side.set(llvm::IRBuilder<>(select).CreateFreeze(side));
  }
}

} // namespace evoc::codegen
