// Checks that a plan is consistent, so that an executor can follow it without further checks.
#ifndef EVOC_RUNTIME_PLAN_PLANVALIDATION_H
#define EVOC_RUNTIME_PLAN_PLANVALIDATION_H

#include "runtime/plan/Plan.h"
#include "runtime/support/Error.h"

#include <span>

namespace evoc {

/// Every name, count, offset and size. What the machine code does cannot be checked.
Expected<void> validatePlan(const Plan &plan);

/// That there is one value of the right type for each of the program's parameters.
Expected<void> validateParams(const ProgramInfo &program, std::span<const Tensor> params);

Expected<void> validateSnapshot(const ProgramInfo &program, const Snapshot &snapshot);

} // namespace evoc

#endif
