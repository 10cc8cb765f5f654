// The budgets that are known before a run, as one generation to reach.
#ifndef EVOC_RUNTIME_RUN_GOAL_H
#define EVOC_RUNTIME_RUN_GOAL_H

#include "runtime/run/Run.h"

namespace evoc {

struct Goal {
  uint32_t generation;
  StopReason reason;
};

/// Refuses a budget that is spent before the run begins, or that would never be.
Expected<Goal> goalOf(const RunRequest &request, const ProgramInfo &program);

/// For a run from generation 0.
Expected<Goal> goalOf(const Budget &budget, const ProgramInfo &program);

/// Refuses a budget that generation 0 has passed.
Expected<void> checkAffordsStart(const Budget &budget, const Record &last);

} // namespace evoc

#endif
