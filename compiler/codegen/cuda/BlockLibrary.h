// The library's kernels inside a generated one, where they are small. Larger ones are in
// runtime/cuda/.
#ifndef EVOC_COMPILER_CODEGEN_CUDA_BLOCKLIBRARY_H
#define EVOC_COMPILER_CODEGEN_CUDA_BLOCKLIBRARY_H

#include "compiler/codegen/Bindings.h"
#include "compiler/codegen/cuda/SharedMemory.h"

#include <llvm/Config/llvm-config.h>

namespace evoc::codegen {

/// One thread of a block of whole warps, all of which must come to the functions below.
struct BlockThread {
  mlir::Value number;
  int64_t blockThreads;
  SharedMemory &memory;
};

/// `pointers` are those of the inputs, and then that of the output.
void emitBlockTopK(PackBuilder &b, kernel::LibraryOp step, const BlockThread &thread,
                   mlir::ValueRange pointers);

/// The same. There must be a thread for each point.
void emitBlockFronts(PackBuilder &b, const FrontsKernel &kernel, const BlockThread &thread,
                     mlir::ValueRange pointers);

/// The same. The warps must be a power of two.
void emitBlockScatter(PackBuilder &b, const ScatterKernel &kernel, const BlockThread &thread,
                      mlir::ValueRange pointers);

/// For any of them.
inline void emitBlockLibrary(PackBuilder &b, kernel::LibraryOp step, const BlockThread &thread,
                             mlir::ValueRange pointers) {
  const LibraryKernel kernel = libraryKernelOf(step);
  if (const auto *fronts = std::get_if<FrontsKernel>(&kernel))
    return emitBlockFronts(b, *fronts, thread, pointers);
  if (const auto *scatter = std::get_if<ScatterKernel>(&kernel))
    return emitBlockScatter(b, *scatter, thread, pointers);
  emitBlockTopK(b, step, thread, pointers);
}

/// A barrier for the block, which gives the number of its threads whose `flag` is set.
inline mlir::Value countAtBarrier(PackBuilder &b, mlir::Value flag) {
  if constexpr (LLVM_VERSION_MAJOR < 22)
    return b.intrinsic("llvm.nvvm.barrier0.popc",
                       b.convert<mlir::arith::ExtUIOp>(flag, b.getI32Type()))[0];
  return mlir::LLVM::CallIntrinsicOp::create(
             b, b.getI32Type(), b.getStringAttr("llvm.nvvm.barrier.cta.red.popc.aligned.all"),
             mlir::ValueRange{b.integer(0), flag})
      .getResult(0);
}

} // namespace evoc::codegen

#endif
