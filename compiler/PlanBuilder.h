// Describes a program's steps and buffers in the runtime's terms.
#ifndef EVOC_COMPILER_PLANBUILDER_H
#define EVOC_COMPILER_PLANBUILDER_H

#include "dialects/kernel/KernelOps.h"
#include "runtime/Plan.h"

namespace evoc {

/// Needs a planned arena. The plan has no code yet.
Plan buildPlan(kernel::ProgramOp program, const ProgramInfo &info);

} // namespace evoc

#endif
