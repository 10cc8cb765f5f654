// A step's schedule, in words.
#ifndef EVOC_COMPILER_REPORT_SCHEDULES_H
#define EVOC_COMPILER_REPORT_SCHEDULES_H

#include "dialects/kernel/KernelOps.h"

namespace evoc::report {

/// Each takes a step of a program that is scheduled for its target.
std::string describeCpuSchedule(mlir::Operation *step, int64_t lanes);
std::string describeCudaSchedule(mlir::Operation *step);

} // namespace evoc::report

#endif
