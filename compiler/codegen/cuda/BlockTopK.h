// A top-k of few scores inside a generated kernel. Larger ones are in runtime/cuda/TopK.cu.
#ifndef EVOC_COMPILER_CODEGEN_CUDA_BLOCKTOPK_H
#define EVOC_COMPILER_CODEGEN_CUDA_BLOCKTOPK_H

#include "compiler/codegen/Pack.h"
#include "dialects/kernel/KernelOps.h"

namespace evoc::codegen {

/// Every thread of the block must come here, and there must be whole warps with a thread for each
/// score. `pointers` are those of the segments, and then that of the indices.
void emitBlockTopK(PackBuilder &b, kernel::LibraryOp step, mlir::Value thread,
                   mlir::ValueRange pointers);

} // namespace evoc::codegen

#endif
