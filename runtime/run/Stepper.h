// Takes an executor through a run, and knows where it stands. It words the faults, ends a
// generation that will not end, and goes back to a whole generation after one that an extern left
// half done.
#ifndef EVOC_RUNTIME_RUN_STEPPER_H
#define EVOC_RUNTIME_RUN_STEPPER_H

#include "runtime/executor/Watchdog.h"
#include "runtime/externs/Journal.h"
#include "runtime/formats/Checkpoint.h"
#include "runtime/formats/Recording.h"
#include "runtime/run/CheckpointSchedule.h"

#include <atomic>
#include <chrono>
#include <cmath>

namespace evoc {

class Stepper {
public:
  using Observer = std::function<void(const Record &)>;

  /// The executor and the params must outlive it. `onGeneration` gets each one once, as it ends.
  Stepper(Executor &executor, uint64_t seed, std::span<const Tensor> params, Observer onGeneration);

  /// Until `unwatch`, a generation with loops or externs is abandoned if it runs on for that long
  /// after `interrupted`.
  Expected<void> watch(const std::atomic<bool> &interrupted, double graceSeconds);
  /// While it is watched, a generation with externs is also abandoned once so many seconds from now
  /// have passed and it has taken far longer than any before it.
  void limitSeconds(std::optional<double> seconds);
  void unwatch() { watchdog.rest(); }

  Expected<void> start();
  /// Takes over the checkpoint's states, by name. A state that it lacks stays as generation 0 makes
  /// it.
  Expected<void> resume(Checkpoint &checkpoint);
  /// With externs, an abandoned generation is no error: the run is then at the one before.
  /// `evaluations` is for Executor::limitEvaluations.
  Expected<void> advance(uint32_t generations, std::optional<uint64_t> evaluations = {});
  /// The states will not be read again, so an `advance` that fails need not replay the way back.
  void discard() { isDiscarded = true; }

  Executor &target() const { return executor; }
  /// Of the last generation that completed.
  const Record &last() const { return record; }
  /// Whether the executor holds that generation's states. After an error that is so only if it was
  /// an extern's; the generation is then the last before its rows began to fail.
  bool isWhole() const { return hasStates; }
  /// Whether the last `advance` went back from a generation that was abandoned.
  bool hasGoneBack() const { return wentBack; }
  bool hasStopped() const { return stopHeld; }
  /// How many of the latest evaluated nothing. Generation 0 never counts.
  uint32_t idleGenerations() const { return idleCount; }

  Expected<uint64_t> hashStates() const;
  Expected<Checkpoint> makeCheckpoint(Settings settings) const;

private:
  Expected<void> accept(const Expected<Progress> &progress);
  Expected<void> markJournal();
  bool isOverdue() const;
  Expected<void> goBack(const Error &error);

  Executor &executor;
  uint64_t seed;
  std::span<const Tensor> params;
  TrackSink sink;
  Record record;
  bool hasStates = false, stopHeld = false, wentBack = false, isDiscarded = false;
  uint32_t completedCount = 0, idleCount = 0;

  /// For a program with externs: their scores, when to mark them, and the generation last marked.
  std::optional<ExternJournal> journal;
  CheckpointSchedule marks{0};
  std::optional<Record> marked;
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();

  /// In seconds since `began`; and the longest that a generation has taken, or 0 before the first.
  std::atomic<double> deadline = INFINITY, generationBegan = 0, longestSeconds = 0;
  double graceSeconds = 0;
  Watchdog watchdog{executor, [this] { return isOverdue(); }};
};

/// Fills `record` from what a TrackSink was given, and allocates only the first time.
void readSlot(Record &record, const ProgramInfo &program, uint32_t generation,
              std::span<const std::byte> slot);

/// "file:line:column: error: ...", then the source line and a caret.
Error describeFault(const CheckInfo &check, uint32_t generation);

inline double secondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace evoc

#endif
