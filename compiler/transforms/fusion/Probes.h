// Notes which value of the graph each step leaves in each buffer, so that a kernel that has gone
// wrong can be found by comparing the two.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_PROBES_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_PROBES_H

#include "compiler/transforms/fusion/Buffers.h"

namespace evoc::transforms {

/// A probe is an evo.materialize at the end of its phase. It has a number in `kernel.probes`, which
/// its step and its buffer list among theirs.
class Probes {
public:
  explicit Probes(const Buffers &buffers) : buffers(buffers) {}

  /// `step` stands directly in its phase, and was written for `group`.
  void add(mlir::Operation *step, const Group &group);
  /// Puts in the graph those that were added since the last call.
  void insertBefore(mlir::Operation *endOfPhase);

private:
  const Buffers &buffers;
  std::vector<std::pair<mlir::Value, int64_t>> waiting;
  int64_t count = 0;
};

llvm::SmallVector<int64_t> probeNumbersOf(mlir::Operation *op);

} // namespace evoc::transforms

#endif
