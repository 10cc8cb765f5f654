// Connects a run to the process: its signals, its terminal, its fellow ranks and its exit status.
#include "tools/common/RunCommand.h"

#include "runtime/batch/Batch.h"
#include "runtime/batch/Sweep.h"
#include "runtime/cluster/Mpi.h"
#include "runtime/cuda/CudaExecutor.h"
#include "runtime/externs/NamedFiles.h"
#include "runtime/run/Agreement.h"
#include "runtime/run/Request.h"
#include "runtime/support/Files.h"
#include "runtime/support/Host.h"
#include "runtime/support/PlainText.h"
#include "tools/common/BatchText.h"
#include "tools/common/Interrupts.h"
#include "tools/common/RunText.h"

#include <fmt/ranges.h>

#include <sys/ioctl.h>
#include <unistd.h>

namespace evoc {
namespace {

/// Redraws one line of the terminal, and leaves it empty.
class ProgressBar {
public:
  explicit ProgressBar(const ProgramInfo &program) : program(program) {}
  ProgressBar(const ProgressBar &) = delete;
  ProgressBar &operator=(const ProgressBar &) = delete;
  ~ProgressBar() { erase(); }

  void erase() {
    if (std::exchange(isShown, false))
      showProgress("");
  }

  void draw(const RunStatus &status) {
    if (status.seconds < nextSeconds)
      return;
    nextSeconds = status.seconds + redrawSeconds;
    winsize size{};
    size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    showProgress(formatProgress(program, status, columns - 1, errorsUseColor()));
    isShown = true;
  }

private:
  static constexpr double redrawSeconds = 0.1;
  const ProgramInfo &program;
  /// A short run shows no bar at all.
  double nextSeconds = 2 * redrawSeconds;
  bool isShown = false;
};

/// Whether an output goes to standard output.
Expected<bool> checkOutputs(const RunFlags &options) {
  const auto &[trace, record, save, checkpoint, front] = options.outputs;
  if (!checkpoint.empty() && isWrittenDirectly(checkpoint))
    return badInput("a checkpoint is replaced as the run goes on, so '{}' must be an ordinary file",
                    checkpoint);
  const bool printsAFile = std::ranges::any_of(
      std::array{trace, record, save, front, options.batch.tablePath}, isStandardOutput);
  if (printsAFile && options.json)
    return badInput("--json needs standard output to itself; give the other outputs files");
  return printsAFile;
}

/// Ranks must exchange the same scores at the same points, whatever their targets.
Expected<void> prepareSharing(const Runnable &runnable, const RunFlags &options) {
  std::string exchanges;
  bool sharesWork = !runnable.executor->program().externs.empty();
  auto note = [&](const std::vector<Step> &steps) {
    for (const Step &step : steps) {
      if (const auto *each = std::get_if<ExchangeStep>(&step)) {
        exchanges += fmt::format("{}:{}:{} ", each->name, each->rows, each->rowGranule);
        sharesWork |= each->isFed;
      }
    }
  };
  if (runnable.plan) {
    note(runnable.plan->initialSteps);
    note(runnable.plan->generationSteps);
  }
  EVOC_TRY(agreeOn(*options.cluster, fmt::format("{} {}", EVOC_VERSION, exchanges),
                   "their programs, or how those were compiled"));
  if (!sharesWork && options.speaks())
    reportWarning("the ranks have no objective to share, so each does all the work; they share one "
                  "that is called on a population, at -O2, and in a bundle only with --sharded");
  return {};
}

/// By default mpirun binds each of two ranks to one core, and each of more to a socket.
void warnOfBinding(const Executor &executor, const RunFlags &options) {
  const int idle = options.cluster->idleCores();
  const bool usesCores = executor.target() == "cpu" || !executor.program().externs.empty();
  const int wanted = std::max(options.threads, options.externs.workers);
  if (options.speaks() && usesCores && idle > 0 && (wanted == 0 || wanted > availableCores()))
    reportWarning(fmt::format("the launcher has bound this rank to {}, and leaves {} idle; for all "
                              "of them, give mpirun --bind-to none",
                              countOf(availableCores(), "core"), countOf(idle, "core")));
}

Expected<Conclusion> runOne(Runnable &runnable, const RunFlags &options, bool showsBar) {
  Executor &executor = *runnable.executor;
  std::optional<Checkpoint> &resumed = runnable.preparation.resumed;
  if (options.profile && executor.target() == "reference")
    return badInput("the reference has no kernels to profile; use --target cpu or cuda");
  if (options.cluster)
    EVOC_TRY(prepareSharing(runnable, options));
  Expected<RunRequest> request =
      makeRequest(executor.program(), options, resumed ? &*resumed : nullptr);
  EVOC_TRY(request);
  ProgressBar bar(executor.program());
  if (!options.speaks())
    request->outputs = {};
  else
    request->onWarning = [&](const std::string &message) {
      bar.erase();
      reportWarning(message);
    };
  if (options.speaks())
    request->makeWitness = runnable.makeWitness;
  else
    request->printer = nullptr;
  if (showsBar)
    request->onProgress = [&](const RunStatus &status) { bar.draw(status); };
  const InterruptScope interrupts;
  Expected<RunResult> result = runProgram(executor, *request);
  EVOC_TRY(result);
  return Conclusion{
      (options.json ? formatJson : formatSummary)(executor, *result, options, runnable.preparation),
      result->stoppedBy == StopReason::Interrupt ? exitInterrupted : exitSuccess};
}

Expected<Conclusion> runMany(Runnable &runnable, const RunFlags &options, bool showsProgress) {
  std::optional<InterruptScope> interrupts;
  BatchObserver observer{.onStart = [&] { interrupts.emplace(); }};
  if (showsProgress)
    observer.onProgress = [](size_t begunRuns, size_t runs) {
      showProgress(fmt::format("run {} of {}", begunRuns, runs));
    };
  const Expected<BatchResult> batch =
      runBatch(*runnable.executor, runnable.plan, options, observer);
  if (showsProgress && interrupts)
    showProgress("");
  EVOC_TRY(batch);
  return concludeBatch(*batch, runnable, options);
}

Expected<Conclusion> loadAndRun(RunFlags &options, const Loader &load, bool &printsAFile) {
  std::optional<Checkpoint> resumed;
  Expected<std::optional<Settings>> stored;
  if (options.batch.isBatch()) {
    EVOC_TRY(planLanes(options));
    // The most queues that the driver gives, so that each lane's streams have their own.
    if (options.lanes > 1 && options.target != "cpu")
      setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", /*replace=*/0);
    stored = findStoredSettings(options);
    EVOC_TRY(stored);
  } else {
    EVOC_TRY(checkSingleRun(options));
    if (!options.resumePath.empty()) {
      Expected<Checkpoint> checkpoint = readCheckpoint(options.resumePath);
      EVOC_TRY(checkpoint);
      resumed = std::move(*checkpoint);
      stored = resumed->settings;
    }
  }
  Expected<Runnable> runnable = load(options, *stored ? &**stored : nullptr);
  EVOC_TRY(runnable);
  settleParams(options, runnable->executor->program(), *stored ? &**stored : nullptr);
  options.externPaths = filesNamedBy(options.externs.bindings);
  runnable->preparation.resumed = std::move(resumed);
  EVOC_TRY(checkOutputs(options).map([&](bool does) { printsAFile = does; }));
  if (options.cluster) {
    EVOC_TRY(agreeOn(*options.cluster, options.isShared() ? "one" : "many", "the number of runs"));
    EVOC_TRY(agreeOn(*options.cluster, fmt::to_string(fmt::join(options.externs.bindings, "\n")),
                     "what --extern binds"));
    warnOfBinding(*runnable->executor, options);
  }
  const bool showsBar =
      options.speaks() && errorsGoToTerminal() && !(printsAFile && isatty(STDOUT_FILENO));
  return options.batch.isBatch() ? runMany(*runnable, options, showsBar)
                                 : runOne(*runnable, options, showsBar);
}

} // namespace

int runAndReport(RunFlags options, const Loader &load) {
  Printer printer(reportPrinted);
  options.printer = &printer;
  return workAndReport(options,
                       [&](bool &printsAFile) { return loadAndRun(options, load, printsAFile); });
}

int workAndReport(RunFlags &options,
                  const std::function<Expected<Conclusion>(bool &printsAFile)> &work) {
  Expected<std::unique_ptr<Cluster>> cluster = joinCluster();
  if (!cluster)
    return reportError(cluster.error());
  options.cluster = cluster->get();
  options.interrupted = &InterruptScope::flag();
  options.isKilledSoon = isLaunched();
  if (options.cluster)
    preferCudaDevice(options.cluster->localRank());

  bool printsAFile = false;
  const Expected<Conclusion> conclusion = work(printsAFile);
  Expected<void> outcome = conclusion.map([](const Conclusion &) {});
  if (options.cluster)
    outcome = options.cluster->leave(outcome);
  if (!options.speaks())
    return outcome ? conclusion->status : exitStatusOf(outcome.error());
  if (!outcome)
    return reportError(outcome.error());
  if (printsAFile)
    std::fputs(conclusion->report.c_str(), stderr);
  else if (int status = printResult(conclusion->report); status != exitSuccess)
    return status;
  return conclusion->status;
}

} // namespace evoc
