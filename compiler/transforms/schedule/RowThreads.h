// The ways in which a GPU's threads can share a kernel's rows.
#ifndef EVOC_COMPILER_TRANSFORMS_SCHEDULE_ROWTHREADS_H
#define EVOC_COMPILER_TRANSFORMS_SCHEDULE_ROWTHREADS_H

#include "compiler/costs/KernelCosts.h"

namespace evoc::transforms {

/// A copy of a kernel outside the program, to try schedules on.
class RowThreads {
public:
  /// Finds the sweeps that a row's threads should share. For a whole block, nested sweeps are first
  /// made one where they can be, so that there are indices for all its threads.
  RowThreads(kernel::RowsOp rows, bool isForBlock);

  kernel::RowsOp rows() const { return *copy; }
  const costs::Spreading &spreading() const { return shared; }

  /// If a few rows only sweep along a great length, makes a row of each slice of each, so that
  /// many blocks share them.
  void sliceLongRows();
  /// Lets the threads of a block share the large scatters that one of them would make.
  void shareScatters();
  /// Spreads those sweeps over so many threads; or none, for one.
  void spreadOver(int64_t threads);
  /// Gives the original this body, count, step and shape.
  void moveInto(kernel::RowsOp original, kernel::BlockShapeAttr shape);

private:
  mlir::OwningOpRef<kernel::RowsOp> copy;
  /// The sweeps of which a thread takes one index at a time.
  llvm::DenseSet<mlir::Operation *> single;
  costs::Spreading shared;
};

/// A warp's lanes, as the costs take them.
costs::LaneCounts warpLaneCounts();

} // namespace evoc::transforms

#endif
