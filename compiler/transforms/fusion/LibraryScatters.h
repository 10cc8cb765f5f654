// The scatters that a kernel of the runtime makes in place, which on a GPU many threads share.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_LIBRARYSCATTERS_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_LIBRARYSCATTERS_H

#include "dialects/evo/EvoOps.h"
#include "runtime/plan/LibraryKernels.h"

namespace evoc::transforms {

/// Nothing unless `op` has many updates that may meet, outside any map.
std::optional<ScatterKernel> scatterKernelOf(mlir::Operation *op);

/// What that kernel reads.
llvm::SmallVector<mlir::Value> scatterInputsOf(evo::ScatterOp op);

} // namespace evoc::transforms

#endif
