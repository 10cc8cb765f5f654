// Lets a kernel with wide rows do its scalar work, such as picking parents or the end of an
// objective, for a block of rows at once.
#ifndef EVOC_COMPILER_TRANSFORMS_SCHEDULE_ROWPHASES_H
#define EVOC_COMPILER_TRANSFORMS_SCHEDULE_ROWPHASES_H

#include "dialects/kernel/KernelOps.h"

namespace evoc::transforms {

/// The body is a sweep over `count` rows for each stretch of scalar work and each of wide work, so
/// that each can have its own schedule. It also prefetches the rows that are gathered from large
/// buffers. Null if there would be only one sweep.
///
/// It stands before `rows` in their program, for as long as it is held or until it is moved.
mlir::OwningOpRef<kernel::BlockOp> splitIntoPhases(kernel::RowsOp rows, int64_t count);

} // namespace evoc::transforms

#endif
