// Where a kernel makes poor use of the CPU's lanes, and why.
#ifndef EVOC_COMPILER_REPORT_LANENOTES_H
#define EVOC_COMPILER_REPORT_LANENOTES_H

#include "compiler/report/Inspection.h"
#include "dialects/kernel/KernelOps.h"

namespace evoc::report {

/// Of a kernel that schedule-cpu has scheduled for so many lanes. They come by line, each once.
std::vector<LaneNote> noteLanes(kernel::RowsOp rows, int64_t lanes);

} // namespace evoc::report

#endif
