// Lanes on a GPU: the threads of a row, each of which has four neighbouring parts, or one.
#ifndef EVOC_COMPILER_CODEGEN_CUDA_WARPLANES_H
#define EVOC_COMPILER_CODEGEN_CUDA_WARPLANES_H

#include "compiler/codegen/Lanes.h"
#include "compiler/codegen/cuda/SharedMemory.h"
#include "dialects/kernel/KernelOps.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

namespace evoc::codegen {

using kernel::partsPerThread;
using kernel::warpThreads;

class WarpLanes final : public Lanes {
public:
  /// For the thread of that number in its block. If the rows of a warp `areInStep`, all
  /// of them are there and take the same branches.
  WarpLanes(PackBuilder &b, kernel::BlockShapeAttr shape, mlir::Value thread, SharedMemory &memory,
            bool areInStep);

  int64_t count() const override { return shape.getThreadsPerRow(); }
  int64_t stepsInFlight() const override { return shape.getFillsDevice() ? 1 : 4; }
  int64_t mostUnrolledSteps() const override { return count() < warpThreads ? 2 : 1; }
  Step beginStep(mlir::Value start, int64_t count, int64_t perLane) override;
  mlir::Type partType(mlir::Type element) const override { return element; }
  size_t partsOf(int64_t) const override { return partsPerThread; }

  mlir::Value allocate(mlir::Type element, int64_t count, Owner owner) override;
  Pack load(const Access &access) override;
  void store(const Access &access, const Pack &value) override;
  bool drawsRuns(const Step &step) const override { return step.parts() == partsPerThread; }
  Pack drawRun(evo::Distribution distribution, mlir::Type type, const Stream &stream,
               mlir::Value firstColumn, const Step &step) override;
  Pack fold(Pack values, Join join) override;
  mlir::Value agree(mlir::Value value) override;
  void synchronize() override;
  Team team() override;
  void synchronizeTeam() override;

private:
  /// The value of the thread whose lane differs from this one's in that bit.
  mlir::Value exchange(mlir::Value value, int64_t laneBit);
  mlir::Value shuffle(llvm::StringRef mode, mlir::Value value, int64_t operand);
  /// The value of the first thread of the row's warp number `warp`.
  mlir::Value takeFromWarp(mlir::Value value, mlir::Value warp);
  int64_t warpsPerRow() const { return shape.getThreadsPerRow() / warpThreads; }

  PackBuilder &b;
  kernel::BlockShapeAttr shape;
  SharedMemory &memory;
  /// How many threads that mask has.
  int64_t memberCount;
  /// The thread's place among those that share its row, or null if it has the row to itself; the
  /// row's place in the block; and the threads of the warp that wait for each other, as a mask.
  mlir::Value lane, rowInBlock, members;
  llvm::DenseMap<Owner, mlir::Value> sharedArrays;
  mlir::Value staging;
};

} // namespace evoc::codegen

#endif
