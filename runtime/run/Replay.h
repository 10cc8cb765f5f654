// Runs generations again, without calling the externs: from a mark, which is a copy of the states,
// or else from the start. So a run goes back to a whole generation, or to its last within a budget,
// and a fault is looked into.
#ifndef EVOC_RUNTIME_RUN_REPLAY_H
#define EVOC_RUNTIME_RUN_REPLAY_H

#include "runtime/externs/Journal.h"
#include "runtime/formats/Recording.h"
#include "runtime/run/CheckpointSchedule.h"

#include <chrono>

namespace evoc {

inline double secondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class Replay {
public:
  /// The executor and the params must outlive it.
  Replay(Executor &executor, uint64_t seed, std::span<const Tensor> params);

  /// Makes a mark if one is due before the generation after `last`. `budget` is UINT64_MAX unless
  /// the count of evaluations varies, and `lastCount` is what a generation has made of late. Gives
  /// the count at which to ask again.
  Expected<uint64_t> prepare(const Record &last, uint64_t budget, uint64_t lastCount);
  /// Null if there is no mark.
  const Record *marked() const { return mark ? &mark->record : nullptr; }
  /// Whether all since the mark or the start can be run again, and soon.
  bool isAtHand() const;

  /// Brings the run's own executor back. `isLost` is whether an error has left it with no states.
  Expected<void> goBackTo(uint32_t generation, bool isLost, const TrackSink &sink = {});
  /// Takes another executor of the same program there, or as far as a check lets it.
  Expected<Progress> repeatOn(Executor &other, uint32_t generation);

  /// For a program with externs.
  std::optional<ExternJournal> journal;
  /// A resumed run cannot be run again from the start.
  bool wasResumed = false;
  /// Whether to make marks for the sake of faults too.
  bool servesFaults = false;

private:
  struct Mark {
    Record record;
    Snapshot snapshot;
  };

  bool isMarkDueByTime(uint32_t generation) const;
  Expected<Progress> runOn(Executor &target, uint32_t generation, bool starts,
                           const TrackSink &sink);

  Executor &executor;
  uint64_t seed;
  std::span<const Tensor> params;
  std::optional<Mark> mark;
  CheckpointSchedule schedule{0};
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  double markedSeconds = 0;
  /// The last budget, and the count at which its next mark is due.
  uint64_t knownBudget = UINT64_MAX, dueEvaluations = UINT64_MAX;
};

} // namespace evoc

#endif
