// Sizes batches of generations, watches the budgets and feeds the outputs.
#include "runtime/Run.h"

#include "runtime/Hash.h"
#include "runtime/PlanValidation.h"
#include "runtime/RunOutputs.h"
#include "runtime/Watchdog.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <set>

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
  if (!budget.evaluations || program.evaluationsOffsetBytes)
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

Error describeAbandonment(const ProgramInfo &program, uint32_t generation, double graceSeconds) {
  std::set<int> lines(program.loopLines.begin(), program.loopLines.end());
  const bool hasOthers = lines.erase(0) > 0;
  std::string loops = fmt::format(
      "{} {} of {}", lines.size() == 1 ? "the loop on line" : "a loop on one of the lines",
      fmt::join(lines, ", "), program.sourcePath);
  if (lines.empty())
    loops = "a loop in an imported function";
  else if (hasOthers)
    loops += ", or one in an imported function,";
  return {Error::Kind::Interrupted,
          fmt::format("generation {} was abandoned, because it had not ended {:g} s after the "
                      "interrupt; {} may be endless",
                      generation, graceSeconds, loops)};
}

class RunLoop {
public:
  RunLoop(Executor &executor, const RunRequest &request, Goal goal, RunOutputs &outputs)
      : executor(executor), program(executor.program()), request(request), goal(goal),
        outputs(outputs), lastSlot(program.trackSlotBytes) {
    if (program.evaluationsOffsetBytes)
      watchedEvaluations = request.budget.evaluations;
  }

  Expected<RunResult> run() {
    const TrackSink sink = [this](uint32_t generation, std::span<const std::byte> slot) {
      lastSlot.assign(slot.begin(), slot.end());
      outputs.addTracks(generation, slot);
      completedGenerations = generation + 1;
      const uint64_t total = evaluationsAfter(program, generation, slot);
      idleGenerations = generation > 0 && total == evaluations ? idleGenerations + 1 : 0;
      evaluations = total;
    };
    Expected<std::jthread> watchdog;
    if (request.interrupted && !program.loopLines.empty())
      watchdog = startWatchdog(executor, *request.interrupted, request.graceSeconds);
    EVOC_TRY(watchdog);
    EVOC_TRY(accept(executor.start(request.seed, request.params, sink)));
    initialEvaluations = evaluations;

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
    if (!outcome && outcome.error().kind == Error::Kind::Interrupted)
      return tl::unexpected(
          describeAbandonment(program, completedGenerations, request.graceSeconds));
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
      const ElementType type = program.states[i].type.element;
      uint64_t &hash = stateHashes.emplace_back(0);
      EVOC_TRY(executor.scanState(i, [&](uint64_t offsetBytes, std::span<const std::byte> piece) {
        hash += hashPiece(type, piece, offsetBytes);
      }));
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
    if (watchedEvaluations && evaluations >= *watchedEvaluations)
      return StopReason::Evaluations;
    if (watchedEvaluations && !request.budget.generations && !request.budget.seconds &&
        idleGenerations >= Budget::mostIdleGenerations)
      return StopReason::Stalled;
    if (request.interrupted && *request.interrupted)
      return StopReason::Interrupt;
    if (secondsLeft() <= 0)
      return StopReason::Seconds;
    return std::nullopt;
  }

  uint32_t nextBatch(uint32_t lastBatch, double lastSeconds) const {
    // Nothing bounds the evaluations of a generation, so any may be the one that ends the budget.
    if (outputs.isRecording() || watchedEvaluations)
      return 1;
    double wantedSeconds = std::min(batchSeconds, secondsLeft());
    double growth = lastSeconds > 0 ? wantedSeconds / lastSeconds : mostBatchGrowth;
    double batch = std::max(1.0, lastBatch * std::min(growth, mostBatchGrowth));
    return static_cast<uint32_t>(std::min<double>(batch, goal.generation - progress.generation));
  }

  RunStatus status(double seconds) const {
    RunStatus now{.generation = progress.generation,
                  .evaluations = evaluations,
                  .seconds = seconds,
                  .initialEvaluations = initialEvaluations};
    now.fractionDone =
        goal.generation == 0 ? 1 : static_cast<double>(progress.generation) / goal.generation;
    if (uint64_t allowed = watchedEvaluations.value_or(0); allowed > 0)
      now.fractionDone = std::clamp(static_cast<double>(evaluations) / static_cast<double>(allowed),
                                    now.fractionDone, 1.0);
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
  /// The budget, if the generation that reaches it cannot be known in advance.
  std::optional<uint64_t> watchedEvaluations;
  Progress progress;
  /// Generation 0 counts as completed, and never as idle.
  uint32_t completedGenerations = 0, idleGenerations = 0;
  uint64_t evaluations = 0, initialEvaluations = 0;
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
  const bool wasAbandoned = !result && result.error().kind == Error::Kind::Interrupted;
  const StopReason failure = wasAbandoned ? StopReason::Interrupt : StopReason::Error;
  Expected<void> closed = outputs->close(result ? result->stoppedBy : failure);
  // The files of an interrupted run are taken to be whole, so it must be said if they are not.
  if (wasAbandoned)
    EVOC_TRY(closed);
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
  case StopReason::Stalled:
    return "stalled";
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

uint64_t evaluationsAfter(const ProgramInfo &program, uint32_t generation,
                          std::span<const std::byte> slot) {
  uint64_t total = program.initialEvaluations + generation * program.evaluationsPerGeneration;
  if (program.evaluationsOffsetBytes)
    std::memcpy(&total, &slot[*program.evaluationsOffsetBytes], sizeof total);
  return total;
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
