// Slices whose place is found at run time, and whose length is known now: x[i : i + 3].
#ifndef EVOC_COMPILER_FRONTEND_MOVINGSLICES_H
#define EVOC_COMPILER_FRONTEND_MOVINGSLICES_H

#include "compiler/frontend/Indexing.h"

namespace evoc::frontend {

struct MovingSlice {
  /// A scalar int, from which all the indices are in range.
  mlir::Value first;
  int64_t step, count;

  /// A tensor of that shape, in which the indices run along `axis`.
  mlir::Value indices(evo::GraphBuilder &graph, llvm::ArrayRef<int64_t> shape, int64_t axis) const;
};

/// Whether it is a slice with a bound that is not known at compile time.
bool isMoving(Context &context, const Subscript &subscript);

/// Fails unless the bounds lie a fixed way apart. Where NumPy would give fewer elements than lie
/// between them, the run ends, and the slice is clamped meanwhile.
MovingSlice resolveMovingSlice(Context &context, const Subscript &subscript, int64_t extent);

} // namespace evoc::frontend

#endif
