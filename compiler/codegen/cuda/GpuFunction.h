// One entry of the PTX, with the signature that CudaCode describes.
#ifndef EVOC_COMPILER_CODEGEN_CUDA_GPUFUNCTION_H
#define EVOC_COMPILER_CODEGEN_CUDA_GPUFUNCTION_H

#include "compiler/codegen/PackBackend.h"
#include "compiler/codegen/cuda/WarpLanes.h"
#include "runtime/plan/Plan.h"

namespace evoc::codegen {

/// While it lives, the builder writes into its body.
class GpuFunction {
public:
  using U32 = PackBackend::U32;

  /// `changing` is for KernelInputs.
  GpuFunction(PackBuilder &b, const std::string &name, int64_t threadsPerBlock, size_t bufferCount,
              bool hasRange, llvm::DenseSet<mlir::Value> changing = {});

  U32 thread() const { return threadNumber; }
  U32 block() const { return blockNumber; }
  mlir::ValueRange buffers() const { return bufferPointers; }
  /// The first row and the end.
  std::pair<U32, U32> range() const;

  /// For an entry whose two buffers are the arena and the track slot: the address that another
  /// entry would be given.
  mlir::Value findInBases(const Binding &binding);

  /// For a launch of few blocks. Otherwise ptxas may spill, so that more would fit at once.
  void preferRegistersToOccupancy();

  /// The same in every thread: another block may lower the halt word meanwhile, but never below
  /// this generation.
  PackBackend::Mask isBeforeHalt();

  /// The block takes `rowsPerBlock` of the schedule's rows from `first` on, those that are below
  /// `end`, if `isWanted`.
  void emitRows(kernel::RowsOp rows, kernel::BlockShapeAttr shape, mlir::ValueRange pointers,
                const U32 &first, const U32 &end, const PackBackend::Mask &isWanted);

  /// Every thread of all the launch's `blocks` must come here, once. True in the block that does
  /// so last, where all that any of them did before is then complete.
  mlir::Value arrive(int64_t blocks);

private:
  mlir::Value controlField(size_t offsetBytes);

  PackBuilder &b;
  mlir::OpBuilder::InsertionGuard restore;
  std::string name;
  int64_t threadsPerBlock;
  llvm::DenseSet<mlir::Value> changing;
  mlir::ValueRange arguments, bufferPointers;
  U32 threadNumber, blockNumber, generation;
};

} // namespace evoc::codegen

#endif
