// The run loop: drives any executor until a budget, the program or the user ends the run.
#ifndef EVOC_RUNTIME_RUN_RUN_H
#define EVOC_RUNTIME_RUN_RUN_H

#include "runtime/plan/Params.h"
#include "runtime/run/Stepper.h"

#include <limits>

namespace evoc {

/// No run goes past this, so that the number of a generation always fits an `int`.
constexpr uint32_t mostGenerations = std::numeric_limits<int32_t>::max();

/// The first to run out ends the run. With none set, it lasts `defaultGenerations`.
struct Budget {
  static constexpr uint32_t defaultGenerations = 100;
  /// Where `evaluations` is the only budget and their number varies, so many generations in a row
  /// that evaluate nothing end the run too.
  static constexpr uint32_t mostIdleGenerations = 10'000;
  /// The generation to reach. Generation 0 always runs.
  std::optional<uint32_t> generations;
  /// Never exceeded: a generation that would go over it does not begin, or, if their number varies,
  /// is taken back.
  std::optional<uint64_t> evaluations;
  /// From the start of this process's part of the run.
  std::optional<double> seconds;
};

/// An empty path means that the file is not wanted. docs/formats.md describes them.
struct OutputPaths {
  std::string trace, record, save, checkpoint, front;
};

enum class StopReason { Generations, Evaluations, Seconds, Stop, Interrupt, Error, Stalled };

/// As in `stopped_by`.
std::string_view nameOf(StopReason reason);

struct RunStatus {
  /// The last generation that completed.
  uint32_t generation = 0;
  uint64_t evaluations = 0;
  /// Spent on the generations after `firstGeneration`, their output included.
  double seconds = 0;
  /// Of the budget that is nearest its end, from 0 to 1.
  double fractionDone = 0;
  /// The values of that generation, following `program().tracks`.
  std::vector<Tensor> tracks;
  /// 0, or where the run was resumed; and the part of `evaluations` that was made by then.
  uint32_t firstGeneration = 0;
  uint64_t initialEvaluations = 0;
};

struct RunResult : RunStatus {
  StopReason stoppedBy = StopReason::Generations;
  uint64_t stateHash = 0;
  /// Empty unless the request asked for them.
  std::vector<KernelTime> kernelTimes;
  /// Since the start or the resumption, on all ranks.
  std::vector<ExternTally> externs;
};

struct RunRequest {
  uint64_t seed = 0;
  /// From resolveParams.
  std::vector<Tensor> params;
  Budget budget;
  OutputPaths outputs;
  /// Files that no output may replace: forms of the program besides its source, and externs' code.
  std::vector<std::string> inputPaths, externPaths;
  /// Once it is true, the run ends in good order. A signal handler may set it.
  const std::atomic<bool> *interrupted = nullptr;
  /// Called between batches, some twenty times a second.
  std::function<void(const RunStatus &)> onProgress;
  /// A program with loops or externs is abandoned if it runs on for this long after `interrupted`.
  double graceSeconds = 2;
  /// Whether a kill follows the signal within a second, as it does under mpirun.
  bool isKilledSoon = false;
  /// Each NAME=VALUE that went into `params`, or NAME= for one that was given as a value.
  std::vector<std::string> assignments;
  /// To go on from. The run takes over its states.
  Checkpoint *resumed = nullptr;
  std::string resumedPath;
  /// In generations. With 0, checkpoints go by time.
  uint32_t checkpointEvery = 0;
  bool timesKernels = false;
  /// The state that `outputs.front` is of, as findFrontStates takes it.
  std::string frontState;
  std::function<void(const std::string &)> onWarning;
  Stepper::Observer onGeneration;
  /// Called once the run has shown that it works, and takes the place of an earlier one's files.
  std::function<void()> onBegin;
  /// Its place in a batch, if it is part of one.
  std::optional<size_t> runNumber;
  /// Gets what the program prints. It may be null.
  Printer *printer = nullptr;
  /// If it is set, it gives what Stepper::explainFault takes for a check.
  std::function<Expected<std::unique_ptr<Executor>>(uint32_t check)> makeWitness;
};

/// Checks the outputs before generation 0, and leaves them as they are if it fails in that
/// generation or before its externs have given a score. After a later error, the trace and the
/// recording hold every generation that completed. An abandoned run gives an error of kind
/// Interrupted; but one with externs goes back to its last whole generation, and ends there. If an
/// extern fails, that generation is written to a checkpoint, whether one was asked for or not.
Expected<RunResult> runProgram(Executor &executor, const RunRequest &request);

} // namespace evoc

#endif
