// What the passes that cut a kernel's rows into ranges must know of its schedules.
#ifndef EVOC_COMPILER_TRANSFORMS_SCHEDULE_SCHEDULECPU_H
#define EVOC_COMPILER_TRANSFORMS_SCHEDULE_SCHEDULECPU_H

#include "dialects/kernel/KernelOps.h"

namespace evoc::transforms {

/// A range of rows may begin at any multiple of this, on every processor and on a GPU.
int64_t largestRowGranule(kernel::RowsOp rows);

} // namespace evoc::transforms

#endif
