// Chooses which of a kernel's loops are spread over the lanes of a vector or a warp.
#ifndef EVOC_COMPILER_CODEGEN_SCHEDULE_H
#define EVOC_COMPILER_CODEGEN_SCHEDULE_H

#include "dialects/kernel/KernelOps.h"

namespace evoc::codegen {

struct LaneCounts {
  /// The elements that one instruction works on.
  int64_t perInstruction;
  /// A spread sweep costs as much as if its extent were rounded up to a multiple of this.
  int64_t sweepGranule;
};

/// No spread loop lies inside another. All other loops take one index at a time.
using SpreadLoops = llvm::DenseSet<mlir::Operation *>;

/// The choice with the fewest estimated instructions.
SpreadLoops chooseSpreadLoops(kernel::RowsOp rows, LaneCounts lanes);

/// For KernelStep::workPerRow.
uint64_t estimateWorkPerRow(kernel::RowsOp rows);

} // namespace evoc::codegen

#endif
