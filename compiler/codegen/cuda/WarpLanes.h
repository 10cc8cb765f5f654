// Lanes on a GPU: a warp takes 128 indices, and each thread's four parts are neighbours.
#ifndef EVOC_COMPILER_CODEGEN_CUDA_WARPLANES_H
#define EVOC_COMPILER_CODEGEN_CUDA_WARPLANES_H

#include "compiler/codegen/Lanes.h"

namespace evoc::codegen {

constexpr int64_t warpThreads = 32, partsPerThread = 4;

class WarpLanes final : public Lanes {
public:
  /// `lane` is the thread's place in the warp that shares its row. It is null if each thread has a
  /// row to itself, and then no sweep may be spread.
  /// `warp` is its place among the `warps` of its block.
  WarpLanes(PackBuilder &b, mlir::Value lane, mlir::Value warp, int64_t warps)
      : b(b), lane(lane), warp(warp), warps(warps) {}

  int64_t stepLength(mlir::Operation *) const override { return warpThreads * partsPerThread; }
  Step beginStep(mlir::Value start, int64_t count) override;
  mlir::Type partType(mlir::Type element) const override { return element; }
  size_t partsOf(int64_t) const override { return partsPerThread; }

  mlir::Value allocate(mlir::Type element, int64_t count, Owner owner) override;
  Pack load(const Access &access) override;
  void store(const Access &access, const Pack &value) override;
  Pack drawRun(evo::Distribution distribution, const Stream &stream, mlir::Value firstColumn,
               const Step &step) override;
  Pack fold(Pack values, Join join) override;
  mlir::Value agree(mlir::Value value) override;
  void synchronize() override;

private:
  /// The value of the thread whose lane differs from this one's in that bit.
  mlir::Value exchange(mlir::Value value, int64_t laneBit);

  PackBuilder &b;
  mlir::Value lane, warp;
  int64_t warps;
  llvm::DenseMap<Owner, mlir::Operation *> sharedArrays;
};

} // namespace evoc::codegen

#endif
