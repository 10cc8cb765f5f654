// Takes an executor through a run, and knows where it stands. It reports the faults, ends a
// generation that will not end, and goes back after one that an extern left half done or that
// passed the budget.
#ifndef EVOC_RUNTIME_RUN_STEPPER_H
#define EVOC_RUNTIME_RUN_STEPPER_H

#include "runtime/executor/Watchdog.h"
#include "runtime/formats/Checkpoint.h"
#include "runtime/run/Faults.h"
#include "runtime/run/Printer.h"
#include "runtime/run/Replay.h"

#include <atomic>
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

  /// The printer must outlive it. `prefix` is as in Printer::print.
  void printTo(Printer *printer, std::string prefix = {});
  /// Keeps what `explainFault` needs of a long run.
  void expectFaults() { replay.servesFaults = true; }

  Expected<void> start();
  /// Takes over the checkpoint's states, by name. A state that it lacks stays as generation 0 makes
  /// it.
  Expected<void> resume(Checkpoint &checkpoint);
  /// With externs, an abandoned generation is no error: the run is then at the one before.
  /// So it is after one that passes a budget of `evaluations`, if their number varies. Unless the
  /// executor can limit them, there must then be one generation.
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

  /// The count of evaluations after the next generation, if that has been tried and has passed a
  /// budget; and otherwise 0.
  uint64_t nextEvaluations() const { return pastBudget; }

  /// The number of the check whose fault has ended the run, if it can be looked into.
  std::optional<uint32_t> openFault() const;
  /// Notes on that fault, each after a newline. `witness` runs the program as it is compiled to
  /// show why that check holds.
  std::string explainFault(Executor &witness);

  Expected<uint64_t> hashStates() const;
  Expected<Checkpoint> makeCheckpoint(Settings settings) const;

private:
  Expected<void> accept(const Expected<Progress> &progress);
  void receive(uint32_t generation, std::span<const std::byte> slot);
  bool isOverdue() const;
  Expected<void> goBack(const Error &error);

  Executor &executor;
  uint64_t seed;
  std::span<const Tensor> params;
  Observer onGeneration;
  TrackSink sink = std::bind_front(&Stepper::receive, this);
  Record record;
  bool hasStates = false, stopHeld = false, wentBack = false, isDiscarded = false;
  uint32_t completedCount = 0, idleCount = 0;
  /// `lastCount` is what the latest generation that evaluated anything has added.
  uint64_t budget = UINT64_MAX, pastBudget = 0, lastCount = 0;
  std::optional<Progress> fault;
  Printer *printer = nullptr;
  std::string printPrefix;
  Replay replay{executor, seed, params};
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();

  /// In seconds since `began`; and the longest that a generation has taken, or 0 before the first.
  std::atomic<double> deadline = INFINITY, generationBegan = 0, longestSeconds = 0;
  double graceSeconds = 0;
  Watchdog watchdog{executor, [this] { return isOverdue(); }};
};

/// Fills `record` from what a TrackSink was given, and allocates only the first time.
void readSlot(Record &record, const ProgramInfo &program, uint32_t generation,
              std::span<const std::byte> slot);

} // namespace evoc

#endif
