// The scatters that a kernel of the runtime makes, in place and on all the workers.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_LIBRARYSCATTERS_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_LIBRARYSCATTERS_H

#include "dialects/evo/EvoOps.h"
#include "runtime/plan/LibraryKernels.h"

namespace evoc::transforms {

/// Nothing unless `op` adds many wide rows of floats, outside any map.
std::optional<AddRowsKernel> addRowsKernelOf(mlir::Operation *op);

/// What that kernel reads.
llvm::SmallVector<mlir::Value> addRowsInputsOf(evo::ScatterOp op);

} // namespace evoc::transforms

#endif
