// Bounds on the elements of integer and boolean tensors.
#ifndef EVOC_COMPILER_ANALYSIS_RANGES_H
#define EVOC_COMPILER_ANALYSIS_RANGES_H

#include "dialects/evo/EvoOps.h"

namespace evoc {

/// Both ends are included. False is 0 and true is 1.
struct Range {
  int64_t low = INT32_MIN, high = INT32_MAX;

  bool isExact() const { return low == high; }
  Range unite(Range other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
};

/// Remembers its answers, so no op that it has seen may be erased while it is in use.
class Ranges {
public:
  /// Says nothing about a tensor of any other type.
  Range of(mlir::Value value);

  /// The input that the op always gives, if ranges show one.
  mlir::Value chosenInput(evo::ApplyOp op);

  /// The most passes that the loop can make.
  int64_t mostTrips(evo::ForOp loop) {
    return std::max<int64_t>(of(loop.getEnd()).high - of(loop.getFirst()).low, 0);
  }

private:
  std::optional<Range> derive(mlir::Operation *op);
  std::optional<Range> derive(evo::ApplyOp op);
  std::optional<Range> derive(mlir::BlockArgument argument);

  llvm::DenseMap<mlir::Value, Range> known;
};

} // namespace evoc

#endif
