// Takes a run to the end of its budget, and feeds the outputs.
#include "runtime/run/Run.h"

#include "runtime/plan/PlanValidation.h"
#include "runtime/run/Agreement.h"
#include "runtime/run/FailedScores.h"
#include "runtime/run/Pace.h"
#include "runtime/run/RunOutputs.h"

#include <algorithm>

namespace evoc {
namespace {

using Clock = std::chrono::steady_clock;

class RunLoop {
public:
  RunLoop(Executor &executor, const RunRequest &request, Goal goal, RunOutputs &outputs)
      : executor(executor), request(request), outputs(outputs),
        stepper(executor, request.seed, request.params,
                [this](const Record &record) { observe(record); }),
        pace(stepper, request.budget, goal, request.interrupted),
        checkpoints(request.checkpointEvery) {}

  Expected<RunResult> run() {
    stepper.printTo(request.printer,
                    request.runNumber ? fmt::format("run {}, ", *request.runNumber) : "");
    if (request.makeWitness)
      stepper.expectFaults();
    // Only a run with externs can go back to a whole generation, and write that before the kill.
    constexpr double hurriedGraceSeconds = 0.2;
    if (request.interrupted)
      EVOC_TRY(stepper.watch(*request.interrupted, request.isKilledSoon && executor.externs
                                                       ? hurriedGraceSeconds
                                                       : request.graceSeconds));
    stepper.limitSeconds(request.budget.seconds);
    if (executor.externs)
      executor.externs->clearTallies();
    executor.setInstruments({outputs.isRecording(), request.timesKernels});
    EVOC_TRY(request.resumed ? stepper.resume(*request.resumed) : stepper.start());
    EVOC_TRY(checkAffordsStart(request.budget, stepper.last()));
    firstGeneration = stepper.last().generation;
    initialEvaluations = stepper.last().evaluations;
    EVOC_TRY(watchScores(/*hasEnded=*/false));

    const Clock::time_point loopStart = Clock::now();
    Clock::time_point lastReport = loopStart;
    Expected<Decision> next;
    while ((next = decide()) && !next->stop) {
      if (!outputs.hasBegun() && hasShownThatItWorks())
        EVOC_TRY(beginOutputs());
      if (outputs.hasBegun() && isCheckpointDue())
        EVOC_TRY(writeCheckpoint());
      const Clock::time_point batchStart = Clock::now();
      if (Expected<void> advanced = stepper.advance(next->generations, request.budget.evaluations);
          !advanced)
        return tl::unexpected(rescue(advanced.error()));
      pace.noteBatch(next->generations, secondsSince(batchStart));
      if (secondsSince(lastReport) < Pace::batchSeconds / 2)
        continue;
      lastReport = Clock::now();
      EVOC_TRY(outputs.flush());
      EVOC_TRY(watchScores(/*hasEnded=*/false));
      if (request.onProgress)
        request.onProgress(status(secondsSince(loopStart)));
    }
    EVOC_TRY(next);
    if (!outputs.hasBegun()) {
      EVOC_TRY(checkAnswered(*next->stop));
      EVOC_TRY(beginOutputs());
    }
    if (stepper.hasGoneBack() && next->stop == StopReason::Seconds && request.onWarning)
      request.onWarning(
          fmt::format("the time is up, so generation {} is given up; it had taken far "
                      "longer than any before it",
                      stepper.last().generation + 1));

    RunResult result{status(secondsSince(loopStart)), *next->stop};
    EVOC_TRY(watchScores(/*hasEnded=*/true));
    Expected<uint64_t> hash = stepper.hashStates();
    EVOC_TRY(hash);
    result.stateHash = *hash;
    Expected<std::vector<KernelTime>> times = executor.kernelTimes();
    EVOC_TRY(times);
    result.kernelTimes = std::move(*times);
    if (executor.externs)
      result.externs = executor.externs->tallies();
    if (executor.cluster && !isAlone)
      EVOC_TRY(addUpTallies(*executor.cluster, result.externs));
    return result;
  }

  /// Notes on the fault that has ended the run, if one has.
  std::string explainFault() {
    const std::optional<uint32_t> check = stepper.openFault();
    if (!check || !request.makeWitness)
      return {};
    const Expected<std::unique_ptr<Executor>> witness = request.makeWitness(*check);
    return witness ? stepper.explainFault(**witness) : "";
  }

  Expected<void> writeCheckpoint() {
    const double began = secondsSince(runStart);
    EVOC_TRY(outputs.checkpoint(stepper));
    checkpoints.noteWritten(began, secondsSince(runStart));
    return {};
  }

private:
  static bool hasAnswered(const ExternTally &tally) {
    return tally.rows > tally.crashed + tally.timedOut + tally.unreadable;
  }
  static bool isSilent(const ExternTally &tally) { return tally.rows > 0 && !hasAnswered(tally); }

  /// A mistyped command shows only in its first rows, which may come after generation 0. An extern
  /// that is seldom called must not hold back the checkpoints for long.
  bool hasShownThatItWorks() const {
    if (!executor.externs)
      return true;
    const auto &tallies = executor.externs->tallies();
    const uint32_t generations = stepper.last().generation - firstGeneration;
    return generations >= leastFatalRows || std::ranges::all_of(tallies, hasAnswered) ||
           (generations > 0 && std::ranges::any_of(tallies, hasAnswered) &&
            std::ranges::none_of(tallies, isSilent));
  }

  /// For a run that ends before it has shown that it works.
  Expected<void> checkAnswered(StopReason reason) const {
    if (hasShownThatItWorks())
      return {};
    for (const ExternTally &tally : executor.externs->tallies())
      if (isSilent(tally) || (stepper.hasGoneBack() && !hasAnswered(tally)))
        return tl::unexpected(
            Error{reason == StopReason::Interrupt ? Error::Kind::Interrupted : Error::Kind::Failure,
                  fmt::format("the run has ended before '{}' answered any row", tally.name)});
    return {};
  }

  Expected<void> beginOutputs() {
    if (request.onBegin)
      request.onBegin();
    return outputs.begin();
  }

  bool isCheckpointDue() const {
    return checkpoints.isDue(stepper.last().generation, secondsSince(runStart)) ||
           (request.isKilledSoon && checkpoints.isDueBefore(pace.generationSeconds()));
  }

  void observe(const Record &record) {
    outputs.add(record);
    if (request.onGeneration)
      request.onGeneration(record);
  }

  Expected<Decision> decide() {
    Decision own{pace.reasonToStop()};
    if (!own.stop)
      own.generations =
          std::min(pace.nextBatch(), checkpoints.longestBatch(stepper.last().generation));
    if (!executor.cluster)
      return own;
    // A rank that has given up a generation is out of step. It ends, and so the others do too.
    Expected<Decision> agreed =
        stepper.hasGoneBack() ? abandoned() : agreeOnNext(*executor.cluster, own);
    isAlone = !agreed && agreed.error().kind == Error::Kind::Interrupted;
    return isAlone ? Decision{own.stop.value_or(StopReason::Interrupt)} : agreed;
  }

  /// Keeps the run, if the error has left it whole and it has more to show than the files hold.
  Error rescue(Error error) {
    if (!outputs.hasBegun() && (hasShownThatItWorks() || outputs.areVacant()))
      std::ignore = outputs.begin();
    if (!outputs.hasBegun() || !stepper.isWhole() ||
        (executor.cluster && executor.cluster->rank() > 0))
      return error;
    const std::string &path = outputs.requireCheckpoints();
    const Expected<void> kept = writeCheckpoint();
    error.message += kept ? fmt::format("\nnote: generation {} is kept; to go on, add --resume {}",
                                        stepper.last().generation, path)
                          : "\nnote: no checkpoint could be kept: " + kept.error().message;
    return error;
  }

  /// Infinity is how a best score starts, so it is suspect only at the end.
  Expected<void> watchScores(bool hasEnded) {
    const Record &last = stepper.last();
    if (hasWarned || !request.onWarning || last.evaluations == 0)
      return {};
    Expected<Scores> scores = judgeScores(executor, last.tracks);
    EVOC_TRY(scores);
    hasWarned = *scores == Scores::AllAreNan || (hasEnded && *scores == Scores::AllAreInfinite);
    if (hasWarned)
      request.onWarning(fmt::format(
          "every score is {} in generation {}, so selection has nothing to go by; look in the "
          "objective for 0 / 0, an overflow, or the root or logarithm of a negative number{}",
          *scores == Scores::AllAreNan ? "NaN" : "NaN or infinite", last.generation,
          *scores == Scores::AllAreNan ? ", or give evoc run --find-nan" : ""));
    return {};
  }

  RunStatus status(double seconds) const {
    return {.generation = stepper.last().generation,
            .evaluations = stepper.last().evaluations,
            .seconds = seconds,
            .fractionDone = pace.fractionDone(firstGeneration, initialEvaluations),
            .tracks = stepper.last().tracks,
            .firstGeneration = firstGeneration,
            .initialEvaluations = initialEvaluations};
  }

  Executor &executor;
  const RunRequest &request;
  RunOutputs &outputs;
  Stepper stepper;
  Pace pace;
  CheckpointSchedule checkpoints;
  Clock::time_point runStart = Clock::now();
  bool hasWarned = false, isAlone = false;
  uint32_t firstGeneration = 0;
  uint64_t initialEvaluations = 0;
};

Expected<RunResult> runAndWrite(Executor &executor, const RunRequest &request) {
  EVOC_TRY(validateParams(executor.program(), request.params));
  Expected<Goal> goal = goalOf(request, executor.program());
  EVOC_TRY(goal);
  if (executor.cluster)
    EVOC_TRY(agreeToStart(*executor.cluster, executor.program(), request));
  Expected<RunOutputs> outputs = RunOutputs::open(executor.program(), request);
  EVOC_TRY(outputs);

  RunLoop loop(executor, request, *goal, *outputs);
  Expected<RunResult> result = loop.run();
  const bool wasAbandoned = !result && result.error().kind == Error::Kind::Interrupted;
  const StopReason failure = wasAbandoned ? StopReason::Interrupt : StopReason::Error;
  Expected<void> checkpointed = result ? loop.writeCheckpoint() : Expected<void>();
  Expected<void> closed = outputs->close(result ? result->stoppedBy : failure, goal->generation);
  // The files of an interrupted run are taken to be whole, so it must be said if they are not.
  if (wasAbandoned)
    EVOC_TRY(closed);
  if (!result)
    result.error().message += loop.explainFault();
  EVOC_TRY(result);
  // Even if another output has just failed: the final states are what the run was for.
  EVOC_TRY(outputs->save(executor, result->tracks));
  EVOC_TRY(outputs->saveFront(executor));
  EVOC_TRY(checkpointed);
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

} // namespace evoc
