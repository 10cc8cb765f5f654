// kernel.apply on packs. compiler/reference/Elements.cpp defines the results.
#ifndef EVOC_COMPILER_CODEGEN_FUNCTIONS_H
#define EVOC_COMPILER_CODEGEN_FUNCTIONS_H

#include "compiler/codegen/Pack.h"
#include "dialects/evo/EvoOps.h"

namespace evoc::codegen {

/// Between the types of the kernel dialect.
Pack convert(PackBuilder &b, const Pack &x, mlir::Type from, mlir::Type to);

/// Not for Convert.
Pack apply(PackBuilder &b, evo::Fn fn, llvm::ArrayRef<Pack> inputs);

} // namespace evoc::codegen

#endif
