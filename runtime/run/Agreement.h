// Keeps the ranks of one run in step. Each has the whole population, and makes the same choices.
#ifndef EVOC_RUNTIME_RUN_AGREEMENT_H
#define EVOC_RUNTIME_RUN_AGREEMENT_H

#include "runtime/executor/Cluster.h"
#include "runtime/run/Run.h"

namespace evoc {

/// Refuses ranks that differ in their program, settings, inputs, budget or checkpoint.
Expected<void> agreeToStart(Cluster &cluster, const ProgramInfo &program,
                            const RunRequest &request);

/// Refuses ranks that give different texts. `what` names them, as in "their budgets".
Expected<void> agreeOn(Cluster &cluster, std::string_view own, std::string_view what);

/// What a run does next.
struct Decision {
  std::optional<StopReason> stop;
  /// 0 if it stops.
  uint32_t generations = 0;
};

/// Stops if any rank would, and otherwise takes the shortest batch.
Expected<Decision> agreeOnNext(Cluster &cluster, Decision own);

Expected<void> addUpTallies(Cluster &cluster, std::vector<ExternTally> &tallies);

/// Gives each rank its part of every batch, and all of them all the scores. `inner` may be null,
/// and then so is the result.
std::shared_ptr<ExternHandler> shardExterns(std::shared_ptr<ExternHandler> inner,
                                            const ProgramInfo &program, Cluster &cluster);

} // namespace evoc

#endif
