// How a kernel's values change from one index of a loop to the next.
#ifndef EVOC_COMPILER_ANALYSIS_STRIDES_H
#define EVOC_COMPILER_ANALYSIS_STRIDES_H

#include "dialects/kernel/KernelOps.h"

namespace evoc {

/// A loop is a kernel.rows or a kernel.sweep, or a kernel.block, which runs once.
int64_t extentOf(mlir::Operation *loop);
bool holdsLoops(mlir::Operation *loop);
/// Whether it has a `dot` inside, and no kernel.while.
bool isProductLoop(mlir::Operation *loop);
/// Whether a sweep that is not spread can take four indices at a time, and so share their draws.
bool drawsInBlocks(kernel::SweepOp sweep);

class Strides {
public:
  explicit Strides(mlir::Operation *loop);

  /// 0 if the value is the same for every index, and nothing if it follows no straight line. A
  /// value with another stride is made of the index by sums, differences, constant factors and
  /// widening. For a kernel.local this tells of what it holds.
  std::optional<int64_t> of(mlir::Value value);

  /// Whether each index has a copy of the buffer to itself.
  bool isPrivate(mlir::Value buffer) const {
    return loop->isProperAncestor(buffer.getDefiningOp());
  }

  /// The elements in each row's part of a recycled buffer, if the loop is over those rows; else 0.
  /// Lanes interleave their parts, so that an index with this stride finds neighbours.
  int64_t interleavedLength(mlir::Value buffer) const;

  /// Whether the value counts up by one, and is a multiple of 4 wherever the index is.
  bool isAlignedRun(mlir::Value value);

  /// Whether neighbouring indices take the words of one block.
  bool sharesBlocks(kernel::DrawOp draw);

private:
  std::optional<int64_t> derive(mlir::Value value);
  bool makesVary(mlir::Operation *user, mlir::Value local);
  /// How many of the value's two lowest bits are zero wherever those of the index are.
  int lowZeroBits(mlir::Value value);

  mlir::Operation *loop;
  llvm::DenseSet<mlir::Value> varyingLocals;
  llvm::DenseMap<mlir::Value, std::optional<int64_t>> strides;
  llvm::DenseMap<mlir::Value, int> zeroBits;
};

/// The loads and stores of `loop` whose elements lie apart from lane to lane, but are neighbours
/// from one of its own indices to the next. A tile can take each lane's run of them at once.
using RunAccesses = llvm::SmallPtrSet<mlir::Operation *, 4>;
RunAccesses findRuns(mlir::Operation *loop, Strides &acrossLanes);

/// Whether a CPU's lanes, whose runs of `length` lie `stride` apart, take fewer instructions to
/// pick them out of whole vectors than to reach each by itself.
constexpr bool areRunsClose(int64_t stride, int64_t length, int64_t elementBytes, int64_t lanes) {
  const int64_t inRegister = lanes * 4 / elementBytes;
  return elementBytes >= 4 && stride > 1 && 2 * stride <= inRegister &&
         length * (stride - 1) <= inRegister;
}

} // namespace evoc

#endif
