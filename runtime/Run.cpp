// Sizes batches of generations, watches the budgets and feeds the outputs.
#include "runtime/Run.h"

#include "runtime/Hash.h"
#include "runtime/PlanValidation.h"
#include "runtime/RunOutputs.h"

#include <algorithm>
#include <chrono>

namespace evoc {
namespace {

/// Long enough to hide the cost of a call to a GPU, and too short for a person to notice.
constexpr double batchSeconds = 0.05;
/// The time of a short batch says little about a long one.
constexpr double mostBatchGrowth = 8;

using Clock = std::chrono::steady_clock;

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// The budgets that are known before the run, as one generation to reach.
struct Goal {
  uint32_t generation;
  StopReason reason;
};

Expected<Goal> goalOf(const Budget &budget, const ProgramInfo &program) {
  uint32_t unstated =
      budget.evaluations || budget.seconds ? mostGenerations : Budget::defaultGenerations;
  Goal goal{std::min(budget.generations.value_or(unstated), mostGenerations),
            StopReason::Generations};
  if (!budget.evaluations)
    return goal;
  if (*budget.evaluations < program.initialEvaluations)
    return badInput("--evaluations {} is too few: generation 0 alone takes {}", *budget.evaluations,
                    program.initialEvaluations);
  if (program.evaluationsPerGeneration == 0) {
    if (budget.generations || budget.seconds)
      return goal;
    return badInput("--evaluations would never end this run, whose generations evaluate no "
                    "objective; use -g or --seconds");
  }
  uint64_t affordable =
      (*budget.evaluations - program.initialEvaluations) / program.evaluationsPerGeneration;
  if (affordable < goal.generation)
    return Goal{static_cast<uint32_t>(affordable), StopReason::Evaluations};
  return goal;
}

class RunLoop {
public:
  RunLoop(Executor &executor, const RunRequest &request, Goal goal, RunOutputs &outputs)
      : executor(executor), program(executor.program()), request(request), goal(goal),
        outputs(outputs), lastSlot(program.trackSlotBytes) {}

  Expected<RunResult> run() {
    const TrackSink sink = [this](uint32_t generation, std::span<const std::byte> slot) {
      lastSlot.assign(slot.begin(), slot.end());
      outputs.addTracks(generation, slot);
    };
    EVOC_TRY(accept(executor.start(request.seed, request.params, sink)));

    const Clock::time_point loopStart = Clock::now();
    Clock::time_point lastReport = loopStart;
    std::optional<StopReason> reason;
    for (uint32_t batch = 1; !(reason = reasonToStop());) {
      const Clock::time_point batchStart = Clock::now();
      EVOC_TRY(accept(executor.advance(batch, sink)));
      batch = nextBatch(batch, secondsSince(batchStart));
      if (secondsSince(lastReport) < batchSeconds / 2)
        continue;
      lastReport = Clock::now();
      EVOC_TRY(outputs.flush());
      if (request.onProgress)
        request.onProgress(status(secondsSince(loopStart)));
    }

    RunResult result{status(secondsSince(loopStart)), *reason};
    EVOC_TRY(hashStates());
    result.stateHash = combineHashes(stateHashes);
    return result;
  }

private:
  /// Takes in the outcome of a batch.
  Expected<void> accept(const Expected<Progress> &outcome) {
    EVOC_TRY(outcome);
    progress = *outcome;
    if (progress.haltedBy) {
      if (*progress.haltedBy >= program.checks.size())
        return runFailure("the run was ended by check {}, which the program does not have",
                          *progress.haltedBy);
      if (const CheckInfo &check = program.checks[*progress.haltedBy]; !check.isStop)
        return tl::unexpected(describeFault(check, progress.generation));
    }
    if (outputs.isRecording()) {
      EVOC_TRY(hashStates());
      outputs.addRecord(progress.generation, lastSlot, stateHashes);
    }
    return {};
  }

  Expected<void> hashStates() {
    stateHashes.clear();
    for (size_t i = 0; i < program.states.size(); ++i) {
      Expected<Tensor> state = executor.readState(i);
      EVOC_TRY(state);
      stateHashes.push_back(hashTensor(*state));
    }
    return {};
  }

  double secondsLeft() const {
    return request.budget.seconds.value_or(std::numeric_limits<double>::infinity()) -
           secondsSince(runStart);
  }

  std::optional<StopReason> reasonToStop() const {
    if (progress.haltedBy)
      return StopReason::Stop;
    if (progress.generation >= goal.generation)
      return goal.reason;
    if (request.interrupted && *request.interrupted)
      return StopReason::Interrupt;
    if (secondsLeft() <= 0)
      return StopReason::Seconds;
    return std::nullopt;
  }

  uint32_t nextBatch(uint32_t lastBatch, double lastSeconds) const {
    if (outputs.isRecording())
      return 1;
    double wantedSeconds = std::min(batchSeconds, secondsLeft());
    double growth = lastSeconds > 0 ? wantedSeconds / lastSeconds : mostBatchGrowth;
    double batch = std::max(1.0, lastBatch * std::min(growth, mostBatchGrowth));
    return static_cast<uint32_t>(std::min<double>(batch, goal.generation - progress.generation));
  }

  RunStatus status(double seconds) const {
    RunStatus now{.generation = progress.generation,
                  .evaluations = program.initialEvaluations +
                                 progress.generation * program.evaluationsPerGeneration,
                  .seconds = seconds};
    now.fractionDone =
        goal.generation == 0 ? 1 : static_cast<double>(progress.generation) / goal.generation;
    if (double allowed = request.budget.seconds.value_or(0); allowed > 0)
      now.fractionDone = std::clamp(secondsSince(runStart) / allowed, now.fractionDone, 1.0);
    for (const TrackInfo &track : program.tracks) {
      const std::byte *data = lastSlot.data() + track.offsetBytes;
      now.tracks.push_back({track.type, {data, data + track.type.bytes()}});
    }
    return now;
  }

  Executor &executor;
  const ProgramInfo &program;
  const RunRequest &request;
  Goal goal;
  RunOutputs &outputs;
  Clock::time_point runStart = Clock::now();
  Progress progress;
  std::vector<std::byte> lastSlot;
  std::vector<uint64_t> stateHashes;
};

Expected<RunResult> runAndWrite(Executor &executor, const RunRequest &request) {
  EVOC_TRY(validateParams(executor.program(), request.params));
  Expected<Goal> goal = goalOf(request.budget, executor.program());
  EVOC_TRY(goal);
  Expected<RunOutputs> outputs = RunOutputs::open(executor.program(), request);
  EVOC_TRY(outputs);

  Expected<RunResult> result = RunLoop(executor, request, *goal, *outputs).run();
  Expected<void> closed = outputs->close(result ? result->stoppedBy : StopReason::Error);
  EVOC_TRY(result);
  // Even if another output has just failed: the final states are what the run was for.
  EVOC_TRY(outputs->save(executor, result->tracks));
  EVOC_TRY(closed);
  return result;
}

} // namespace

std::string_view nameOf(StopReason reason) {
  switch (reason) {
  case StopReason::Generations:
    return "generations";
  case StopReason::Evaluations:
    return "evaluations";
  case StopReason::Seconds:
    return "seconds";
  case StopReason::Stop:
    return "stop";
  case StopReason::Interrupt:
    return "interrupt";
  case StopReason::Error:
    break;
  }
  return "error";
}

Expected<RunResult> runProgram(Executor &executor, const RunRequest &request) {
  try {
    return runAndWrite(executor, request);
  } catch (const std::bad_alloc &) {
    return runFailure("out of memory");
  }
}

Error describeFault(const CheckInfo &check, uint32_t generation) {
  std::string message = fmt::format("{}:{}:{}: error: {} (in generation {})", check.file,
                                    check.line, check.column, check.message, generation);
  if (!check.sourceLine.empty()) {
    message += fmt::format("\n{}\n", check.sourceLine);
    // Columns count bytes. The caret needs a space for each character, and the same tabs.
    for (char c : check.sourceLine.substr(0, std::max(check.column, 1) - 1))
      if ((c & 0xc0) != 0x80)
        message += c == '\t' ? '\t' : ' ';
    message += '^';
  }
  return {Error::Kind::Failure, message};
}

} // namespace evoc
