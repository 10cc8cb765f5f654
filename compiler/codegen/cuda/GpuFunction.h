// One entry of the PTX, with the signature that CudaCode describes.
#ifndef EVOC_COMPILER_CODEGEN_CUDA_GPUFUNCTION_H
#define EVOC_COMPILER_CODEGEN_CUDA_GPUFUNCTION_H

#include "compiler/codegen/KernelEmitter.h"
#include "compiler/codegen/PackBackend.h"
#include "compiler/codegen/cuda/WarpLanes.h"
#include "runtime/plan/Plan.h"

namespace evoc::codegen {

/// While it lives, the builder writes into its body.
class GpuFunction {
public:
  using U32 = PackBackend::U32;

  /// After the two arguments that every entry has, it takes so many pointers and then so many ints.
  GpuFunction(PackBuilder &b, const std::string &name, int64_t threadsPerBlock, size_t pointerCount,
              size_t intCount);

  U32 thread() const { return threadNumber; }
  U32 block() const { return blockNumber; }
  U32 generationOffset() const { return {&b, arguments[1]}; }
  mlir::ValueRange pointers() const { return pointerArguments; }
  U32 intArgument(size_t number) const {
    return {&b, arguments[2 + pointerArguments.size() + number]};
  }

  /// Where a buffer lies in the present generation. One that holds a chunk needs the range's first
  /// row to be the first int.
  mlir::Value find(const Binding &binding, mlir::Value arena, mlir::Value trackSlot);
  mlir::Value controlField(size_t offsetBytes);

  /// Reads the thread's number again. What follows from it then cannot be computed ahead of a loop
  /// round this, and hold a register through all the other steps.
  void forgetThread();

  /// For a launch of few blocks. Otherwise ptxas may spill, so that more would fit at once.
  void preferRegistersToOccupancy();

  /// The same in every thread: another block may lower the halt word meanwhile, but never below
  /// this generation.
  PackBackend::Mask isBeforeHalt();

  /// The block takes `rowsPerBlock` of the schedule's rows from `first` on, those that are below
  /// `end`, if `isWanted`.
  void emitRows(kernel::RowsOp rows, kernel::BlockShapeAttr shape, mlir::ValueRange pointers,
                const U32 &first, const U32 &end, const PackBackend::Mask &isWanted);

  /// The block takes a whole step by itself. `pointers` are those of argumentsOf.
  void emitStep(mlir::Operation *step, kernel::BlockShapeAttr shape, mlir::ValueRange pointers);

  /// Every thread of all the launch's `blocks` must come here, once. True in the block that does
  /// so last, where all that any of them did before is then complete.
  mlir::Value arrive(int64_t blocks);

  /// All but the buffers. At first, the Control is the first argument.
  KernelInputs inputs;
  SharedMemory sharedMemory;

private:
  PackBuilder &b;
  mlir::OpBuilder::InsertionGuard restore;
  int64_t threadsPerBlock;
  mlir::ValueRange arguments, pointerArguments;
  U32 threadNumber, blockNumber;
};

/// The buffers that generated code takes for a step. A library kernel needs no scratch there.
llvm::SmallVector<mlir::Value> argumentsOf(mlir::Operation *step);

} // namespace evoc::codegen

#endif
