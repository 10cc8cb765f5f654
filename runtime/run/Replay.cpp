#include "runtime/run/Replay.h"

namespace evoc {

/// For faults, a mark is made this often, if the states are small enough to cost next to nothing.
constexpr double secondsBetweenMarks = 10;
constexpr int64_t mostCheapMarkBytes = 64 << 20;
constexpr double mostReplaySeconds = 60;
/// For a budget, one is made whenever what is left of it has shrunk by this factor.
constexpr uint64_t budgetShrinkage = 16;

Replay::Replay(Executor &executor, uint64_t seed, std::span<const Tensor> params)
    : executor(executor), seed(seed), params(params) {
  if (executor.externs)
    journal.emplace(executor);
}

bool Replay::isMarkDueByTime(uint32_t generation) const {
  const double now = secondsSince(began);
  if (journal)
    return !mark || schedule.isDue(generation, now);
  if (!servesFaults || ((mark || !wasResumed) && now < markedSeconds + secondsBetweenMarks))
    return false;
  const ProgramInfo &program = executor.program();
  int64_t bytes = 0;
  for (const StateInfo &state : program.states)
    bytes += state.type.bytes();
  return bytes <= mostCheapMarkBytes && !std::ranges::all_of(program.checks, &CheckInfo::isStop);
}

Expected<uint64_t> Replay::prepare(const Record &last, uint64_t budget, uint64_t lastCount) {
  const bool hasBudget = budget != UINT64_MAX;
  const uint64_t left = budget - std::min(budget, last.evaluations);
  const bool isNear = hasBudget && left <= 2 * lastCount;
  const bool isDue =
      std::exchange(knownBudget, budget) == budget && last.evaluations >= dueEvaluations;
  if (isDue || dueEvaluations > budget || dueEvaluations <= last.evaluations)
    dueEvaluations = budget - left / budgetShrinkage;
  const bool isWanted =
      isDue || isNear || (hasBudget && wasResumed && !mark) || isMarkDueByTime(last.generation);
  // Not while rows keep failing, since the run may have to go back to before them.
  if (isWanted && !(mark && journal && journal->firstFailedGeneration())) {
    const double now = secondsSince(began);
    mark.reset();
    Expected<std::vector<Tensor>> states = readStates(executor);
    EVOC_TRY(states);
    mark = {last, {last.generation, last.evaluations, std::move(*states)}};
    if (journal)
      journal->mark();
    markedSeconds = secondsSince(began);
    schedule.noteWritten(now, markedSeconds);
  }
  return !hasBudget || isNear ? budget : std::min(dueEvaluations, budget - 2 * lastCount);
}

bool Replay::isAtHand() const {
  return journal ||
         ((mark || !wasResumed) && secondsSince(began) - markedSeconds < mostReplaySeconds);
}

Expected<Progress> Replay::runOn(Executor &target, uint32_t generation, bool starts,
                                 const TrackSink &sink) {
  auto play = [&](bool isInitial, const std::function<Expected<Progress>()> &work) {
    // The other ranks may be anywhere, so this one goes alone.
    Cluster *const cluster = std::exchange(target.cluster, nullptr);
    Expected<Progress> reached = journal ? journal->replay(target, isInitial, work) : work();
    target.cluster = cluster;
    return reached;
  };
  Expected<Progress> progress;
  if (starts || !mark)
    progress = play(/*isInitial=*/true, [&] { return target.start(seed, params, {}); });
  EVOC_TRY(progress);
  if (mark) {
    EVOC_TRY(target.restore(mark->snapshot));
    progress = Progress{mark->record.generation};
  }
  target.limitEvaluations(UINT64_MAX);
  return play(/*isInitial=*/false, [&] {
    while (progress && !progress->haltedBy && progress->generation < generation)
      progress = target.advance(generation - progress->generation, sink);
    return progress;
  });
}

Expected<void> Replay::goBackTo(uint32_t generation, bool isLost, const TrackSink &sink) {
  const Expected<Progress> progress = runOn(executor, generation, isLost, sink);
  // The scores of the generation that was given up must not be played again.
  if (journal)
    mark.reset();
  return progress.map([](const Progress &) {});
}

Expected<Progress> Replay::repeatOn(Executor &other, uint32_t generation) {
  return runOn(other, generation, /*starts=*/true, {});
}

} // namespace evoc
