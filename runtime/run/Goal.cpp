#include "runtime/run/Goal.h"

#include <algorithm>

namespace evoc {

Expected<void> checkAffordsStart(const Budget &budget, const Record &last) {
  if (last.generation == 0 && budget.evaluations && *budget.evaluations < last.evaluations)
    return badInput("{} evaluations are too few: generation 0 alone takes {}", *budget.evaluations,
                    last.evaluations);
  return {};
}

Expected<Goal> goalOf(const Budget &budget, const ProgramInfo &program) {
  uint32_t unstated =
      budget.evaluations || budget.seconds ? mostGenerations : Budget::defaultGenerations;
  Goal goal{std::min(budget.generations.value_or(unstated), mostGenerations),
            StopReason::Generations};
  if (!budget.evaluations || program.evaluationsOffsetBytes)
    return goal;
  EVOC_TRY(checkAffordsStart(budget, {.evaluations = program.initialEvaluations}));
  if (program.evaluationsPerGeneration == 0) {
    if (budget.generations || budget.seconds)
      return goal;
    return badInput("a budget of evaluations would never end this run, whose generations evaluate "
                    "no objective; give one of generations or seconds");
  }
  uint64_t affordable =
      (*budget.evaluations - program.initialEvaluations) / program.evaluationsPerGeneration;
  if (affordable < goal.generation)
    return Goal{static_cast<uint32_t>(affordable), StopReason::Evaluations};
  return goal;
}

Expected<Goal> goalOf(const RunRequest &request, const ProgramInfo &program) {
  Expected<Goal> goal = goalOf(request.budget, program);
  if (!goal || !request.resumed || goal->generation >= request.resumed->snapshot.generation)
    return goal;
  const Snapshot &reached = request.resumed->snapshot;
  if (goal->reason == StopReason::Evaluations)
    return badInput("'{}' has made {} evaluations already; --evaluations is the total to reach",
                    request.resumedPath, reached.evaluations);
  return badInput("'{}' is at generation {}, past {}; with --resume, -g is the generation to reach",
                  request.resumedPath, reached.generation, goal->generation);
}

} // namespace evoc
