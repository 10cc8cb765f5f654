// Turns --set NAME=VALUE into the values of a program's parameters.
#ifndef EVOC_RUNTIME_PLAN_PARAMS_H
#define EVOC_RUNTIME_PLAN_PARAMS_H

#include "runtime/plan/Program.h"
#include "runtime/support/Error.h"

namespace evoc {

/// For a message: "it has sigma, n" or "it has no params"; or the same of the inputs.
std::string describeParams(const ProgramInfo &program, bool inputs);

/// Sets `budgetParam`, if the program has it and no assignment sets it yet.
void planOver(uint64_t evaluations, const ProgramInfo &program,
              std::vector<std::string> &assignments);

/// One value for each of `program.params`: that of its last assignment, or else its default.
Expected<std::vector<Tensor>> resolveParams(const ProgramInfo &program,
                                            const std::vector<std::string> &assignments);

} // namespace evoc

#endif
