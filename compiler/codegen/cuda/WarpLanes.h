// Lanes on a GPU: each warp of a row takes 128 indices, and each thread's four parts are
// neighbours.
#ifndef EVOC_COMPILER_CODEGEN_CUDA_WARPLANES_H
#define EVOC_COMPILER_CODEGEN_CUDA_WARPLANES_H

#include "compiler/codegen/Lanes.h"
#include "dialects/kernel/KernelOps.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

namespace evoc::codegen {

using kernel::partsPerThread;
using kernel::warpThreads;

/// A new array in the block's shared memory. `name` must be new to the module.
mlir::LLVM::GlobalOp addSharedArray(PackBuilder &b, const std::string &name, int64_t bytes);

class WarpLanes final : public Lanes {
public:
  /// `lane` is the thread's place among those that share its row, or null if it has the row to
  /// itself. `rowInBlock` counts the rows of its block. The names of shared arrays begin with
  /// `name`.
  WarpLanes(PackBuilder &b, kernel::BlockShapeAttr shape, mlir::Value lane, mlir::Value rowInBlock,
            std::string name)
      : b(b), shape(shape), lane(lane), rowInBlock(rowInBlock), name(std::move(name)) {}

  int64_t count() const override { return shape.getThreadsPerRow(); }
  int64_t stepsInFlight() const override { return shape.getFillsDevice() ? 1 : 4; }
  Step beginStep(mlir::Value start, int64_t count) override;
  mlir::Type partType(mlir::Type element) const override { return element; }
  size_t partsOf(int64_t) const override { return partsPerThread; }

  mlir::Value allocate(mlir::Type element, int64_t count, Owner owner) override;
  Pack load(const Access &access) override;
  void store(const Access &access, const Pack &value) override;
  Pack drawRun(evo::Distribution distribution, mlir::Type type, const Stream &stream,
               mlir::Value firstColumn, const Step &step) override;
  Pack fold(Pack values, Join join) override;
  mlir::Value agree(mlir::Value value) override;
  void synchronize() override;

private:
  /// The value of the thread whose lane differs from this one's in that bit.
  mlir::Value exchange(mlir::Value value, int64_t laneBit);
  /// The value of the first thread of the row's warp number `warp`.
  mlir::Value takeFromWarp(mlir::Value value, mlir::Value warp);
  int64_t warpsPerRow() const { return shape.getThreadsPerRow() / warpThreads; }

  PackBuilder &b;
  kernel::BlockShapeAttr shape;
  mlir::Value lane, rowInBlock;
  std::string name;
  llvm::DenseMap<Owner, mlir::LLVM::GlobalOp> sharedArrays;
};

} // namespace evoc::codegen

#endif
