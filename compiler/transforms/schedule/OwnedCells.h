// Shares a row's scatter between the threads of a CUDA block, each of which owns some of the cells.
#ifndef EVOC_COMPILER_TRANSFORMS_SCHEDULE_OWNEDCELLS_H
#define EVOC_COMPILER_TRANSFORMS_SCHEDULE_OWNEDCELLS_H

#include "dialects/kernel/KernelOps.h"

namespace evoc::transforms {

/// The updates are taken a batch at a time. The threads compute a batch together, into locals; then
/// each goes through all of it, and makes those of its own cells, which so keep their order.
class OwnedCells {
public:
  explicit OwnedCells(kernel::RowsOp rows) : rows(rows) {}

  /// Whether each index of the sweep updates one element, and reads no other that the sweep writes.
  static bool canShare(kernel::SweepOp sweep);
  /// Replaces such a sweep, and returns those that the threads must share.
  llvm::SmallVector<kernel::SweepOp> share(kernel::SweepOp updates);

private:
  /// All the scatters of a kernel use the same few.
  mlir::Value batchOf(mlir::Type element, size_t number);

  kernel::RowsOp rows;
  llvm::DenseMap<std::pair<mlir::Type, size_t>, mlir::Value> batches;
};

} // namespace evoc::transforms

#endif
