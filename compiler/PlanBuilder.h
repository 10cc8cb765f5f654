// Describes a program's steps and buffers in the runtime's terms.
#ifndef EVOC_COMPILER_PLANBUILDER_H
#define EVOC_COMPILER_PLANBUILDER_H

#include "compiler/codegen/Bindings.h"

namespace evoc {

/// Needs a planned arena. The plan has no code yet.
Plan buildPlan(kernel::ProgramOp program, const ProgramInfo &info);

/// Part of that: the steps of one op of a phase.
void appendSteps(mlir::Operation &op, const ProgramInfo &info, std::vector<Step> &steps);

/// For Plan::largestBuffers.
std::string nameLargestBuffers(kernel::ProgramOp program);

} // namespace evoc

#endif
