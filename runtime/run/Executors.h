// Chooses a target, and gives each of the runs that go on at once its share of this process's
// cores.
#ifndef EVOC_RUNTIME_RUN_EXECUTORS_H
#define EVOC_RUNTIME_RUN_EXECUTORS_H

#include "runtime/plan/Plan.h"
#include "runtime/run/RunOptions.h"

namespace evoc {

/// "cpu", "cuda" or "reference". "auto" takes a GPU if there is one, unless `plan` is given and has
/// no code for it; "cuda" never falls back.
Expected<std::string> chooseTarget(const RunOptions &options, const Plan *plan = nullptr);

/// --threads; or the cores available, less those of other ranks on this machine.
int threadsOf(const RunOptions &options);

/// `lane` is below `options.lanes`.
Expected<std::shared_ptr<ExternHandler>> bindExterns(const ProgramInfo &program,
                                                     std::string_view target,
                                                     const RunOptions &options, int lane = 0);

/// For "cpu" or "cuda". If `options.cpu` is a level it picks among the plan's images; any other
/// name is for the compiler alone.
Expected<std::unique_ptr<Executor>> createUnboundExecutor(std::shared_ptr<const Plan> plan,
                                                          std::string_view target,
                                                          const RunOptions &options);

/// The same with its externs bound. A lane after the first is refused if the arenas so far would
/// take too much memory.
Expected<std::unique_ptr<Executor>> createExecutor(std::shared_ptr<const Plan> plan,
                                                   std::string_view target,
                                                   const RunOptions &options, int lane = 0);

} // namespace evoc

#endif
