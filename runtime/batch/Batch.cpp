// Each lane is a thread with an executor of its own, which takes the next run when it is free. On a
// GPU the lanes of a small program share launches, a block to each; otherwise each has its own
// streams, so the runs' kernels overlap. Ranks take the runs in turn.
#include "runtime/batch/Batch.h"

#include "runtime/batch/BatchTable.h"
#include "runtime/batch/JointTrace.h"
#include "runtime/cuda/CudaExecutor.h"
#include "runtime/formats/Trace.h"
#include "runtime/run/Agreement.h"
#include "runtime/run/Executors.h"
#include "runtime/run/Goal.h"
#include "runtime/run/Request.h"
#include "runtime/run/RunOutputs.h"
#include "runtime/support/OutputLocks.h"
#include "runtime/support/PreviousFiles.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <future>
#include <mutex>

#include <sys/resource.h>

namespace evoc {
namespace {

constexpr int mostGpuLanes = 8;
constexpr std::chrono::milliseconds timeBetweenNews(100);

/// A run with no checkpoint yet begins anew.
Expected<std::optional<Checkpoint>> readIfThere(const std::string &path) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored))
    return std::nullopt;
  return readCheckpoint(path);
}

class Batch {
public:
  Batch(Executor &executor, std::shared_ptr<const Plan> plan, RunOptions given, const Sweep &sweep,
        const BatchObserver &observer)
      : firstExecutor(executor), plan(std::move(plan)), program(executor.program()),
        options(std::move(given)), sweep(sweep), observer(observer), table(program, sweep),
        nextRun(options.cluster ? options.cluster->rank() : 0) {}

  Expected<BatchResult> run() {
    EVOC_TRY(check());
    const Expected<OutputLocks> locks = OutputLocks::take(sweep.namesToLock());
    EVOC_TRY(locks);
    // No rank begins before rank 0 has checked the files.
    if (options.cluster)
      EVOC_TRY(options.cluster->gather(""));
    std::vector<std::unique_ptr<Executor>> executors = createFleet();
    if (executors.empty())
      executors = createOwnExecutors();
    options.lanes = static_cast<int>(executors.size());
    if (observer.onStart)
      observer.onStart();
    const auto began = std::chrono::steady_clock::now();
    std::vector<std::future<void>> lanes;
    lanes.reserve(executors.size());
    for (std::unique_ptr<Executor> &executor : executors)
      lanes.push_back(std::async(std::launch::async, &Batch::work, this, std::move(executor)));
    for (bool areDone = false; !areDone;) {
      const auto due = std::chrono::steady_clock::now() + timeBetweenNews;
      const bool isDone = std::ranges::all_of(
          lanes, [&](auto &lane) { return lane.wait_until(due) == std::future_status::ready; });
      EVOC_TRY(collectNews(isDone).map([&](bool all) { areDone = all; }));
      keepFiles(secondsSince(began));
      if (observer.onProgress && !areDone)
        observer.onProgress(std::min(nextRun.load(), sweep.runs()), sweep.runs());
    }
    std::ranges::for_each(lanes, &std::future<void>::get);
    return conclude(secondsSince(began));
  }

private:
  /// What would make every run fail, or lose the table at the end.
  Expected<void> check() const {
    for (const Sweep::Axis &axis : sweep.axes())
      for (const std::string &value : axis.values)
        EVOC_TRY(resolveParams(program, {axis.name + '=' + value}));
    const RunOptions first = sweep.optionsOf(0);
    Expected<RunRequest> request = makeRequest(program, first);
    EVOC_TRY(request);
    EVOC_TRY(goalOf(options.budget, program));
    if (options.cluster) {
      EVOC_TRY(agreeToStart(*options.cluster, program, *request));
      EVOC_TRY(agreeOn(*options.cluster,
                       fmt::format("{} {}", sweep.runs(), fmt::join(options.batch.sweeps, " ")),
                       "--runs or --sweep"));
    }
    if (!options.speaks())
      return {};
    for (size_t run = 0; run < sweep.runs(); ++run) {
      const RunOptions own = sweep.optionsOf(run);
      EVOC_TRY(checkFiles(own, /*triesWriting=*/run == 0));
      Expected<std::optional<Checkpoint>> resumed = readIfThere(own.resumePath);
      EVOC_TRY(resumed);
      if (*resumed)
        EVOC_TRY(makeRequest(program, own, &**resumed).and_then([&](const RunRequest &each) {
          return goalOf(each, program);
        }));
    }
    return {};
  }

  Expected<void> checkFiles(const RunOptions &own, bool triesWriting) const {
    const auto &[trace, record, save, checkpoint, front] = own.outputs;
    std::vector paths{options.batch.tablePath,
                      sweep.hasJointTrace() ? options.outputs.trace : trace,
                      record,
                      save,
                      front,
                      checkpoint};
    for (const std::string &path : paths)
      if (triesWriting && !path.empty())
        EVOC_TRY(checkReplaceable(path));
    EVOC_TRY(checkSparesProgram(paths, program, options.inputPaths, options.externPaths));
    paths.back() = own.resumePath;
    return own.resumePath.empty() ? Expected<void>() : checkDistinctFiles({}, paths);
  }

  /// None unless the runs can share a GPU's launches. A recording needs launches between theirs.
  std::vector<std::unique_ptr<Executor>> createFleet() const {
    const auto [trace, record, save, checkpoint, front] = sweep.optionsOf(0).outputs;
    size_t lanes = (sweep.runs() + options.ranks() - 1) / options.ranks();
    if (!plan || firstExecutor.target() != "cuda" || !record.empty() || lanes < 2)
      return {};
    const size_t files =
        std::ranges::count_if(std::array{trace, save, checkpoint, front},
                              [](const std::string &path) { return !path.empty(); });
    // A run keeps each file open, and the folder that it has locked.
    if (rlimit limit{}; files > 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0)
      lanes = std::min<size_t>(lanes, limit.rlim_cur / (4 * files));
    if (options.memoryLimitBytes)
      lanes = std::min(lanes, *options.memoryLimitBytes / std::max<uint64_t>(plan->arenaBytes, 1));
    auto fleet = createCudaFleet(plan, lanes, options.cudaSchedule);
    if (!fleet)
      options.warn("the runs cannot share launches, and so go a few at a time: " +
                   fleet.error().message);
    return fleet ? std::move(*fleet) : std::vector<std::unique_ptr<Executor>>();
  }

  /// As many as there is memory for. The first is null, and stands for the one that was given.
  std::vector<std::unique_ptr<Executor>> createOwnExecutors() const {
    std::vector<std::unique_ptr<Executor>> executors(1);
    const std::string_view target = firstExecutor.target();
    const int lanes = target == "cuda" ? std::min({options.lanes, mostGpuLanes, cudaRunsAtOnce()})
                                       : options.lanes;
    for (int lane = 1; plan && lane < lanes; ++lane) {
      auto executor = createExecutor(plan, target, options, lane);
      if (!executor)
        break;
      executors.push_back(std::move(*executor));
    }
    return executors;
  }

  void work(std::unique_ptr<Executor> own) {
    Executor &executor = own ? *own : firstExecutor;
    for (size_t run = 0; !(options.interrupted && *options.interrupted) &&
                         (run = nextRun.fetch_add(options.ranks())) < sweep.runs();) {
      if (!observer.leftOut.empty() && observer.leftOut[run])
        continue;
      BatchRow row{.run = run};
      row.result = runOne(executor, run, row.curve);
      row.csv = table.lineOf(run, row.result);
      const std::scoped_lock lock(newsMutex);
      news.rows.push_back(std::move(row));
    }
  }

  void extend(std::vector<std::array<double, 2>> &curve, const Record &record) const {
    constexpr double parts = 200;
    const Budget &budget = options.budget;
    const auto reached =
        static_cast<double>(budget.evaluations ? record.evaluations : record.generation);
    const auto whole = static_cast<double>(
        budget.evaluations.value_or(budget.generations.value_or(Budget::defaultGenerations)));
    if (curve.size() > 1 &&
        std::ceil(parts * reached / whole) == std::ceil(parts * curve.back()[0] / whole))
      curve.pop_back();
    curve.push_back({reached, record.tracks[*observer.curveTrack].numberAt(0)});
  }

  Expected<RunResult> runOne(Executor &executor, size_t run,
                             std::vector<std::array<double, 2>> &curve) {
    const RunOptions own = sweep.optionsOf(run);
    Expected<std::optional<Checkpoint>> resumed = readIfThere(own.resumePath);
    EVOC_TRY(resumed);
    Expected<RunRequest> request = makeRequest(program, own, *resumed ? &**resumed : nullptr);
    EVOC_TRY(request);
    request->runNumber = run;
    request->onWarning = [&](const std::string &message) {
      options.warn(fmt::format("run {}: {}", run, message));
    };
    std::string lines;
    auto passLinesOn = [&] {
      const std::scoped_lock lock(newsMutex);
      if (!lines.empty())
        news.lines.emplace_back(run, std::exchange(lines, {}));
    };
    request->onGeneration = [&, key = sweep.hasJointTrace() ? table.keyOf(run)
                                                            : ""](const Record &record) {
      if (!key.empty())
        appendTraceRow(lines += key, record.generation, record.tracks);
      if (observer.curveTrack)
        extend(curve, record);
    };
    request->onProgress = [&](const RunStatus &) { passLinesOn(); };
    request->onBegin = [&] {
      passLinesOn();
      const std::scoped_lock lock(newsMutex);
      news.hasBegun = true;
    };
    Expected<RunResult> result = runProgram(executor, *request);
    passLinesOn();
    return result;
  }

  /// Adds that of every rank to what is `known`, and tells whether they are all done.
  Expected<bool> collectNews(bool isDone) {
    std::vector<BatchNews> all(1);
    {
      const std::scoped_lock lock(newsMutex);
      std::swap(all.front(), news);
    }
    all.front().isDone = isDone;
    if (options.cluster) {
      Expected<std::vector<std::string>> parts = options.cluster->gather(encodeNews(all.front()));
      EVOC_TRY(parts);
      all.clear();
      std::ranges::transform(*parts, std::back_inserter(all), decodeNews);
    }
    for (BatchNews &each : all) {
      known.hasBegun |= each.hasBegun;
      if (observer.onRow)
        std::ranges::for_each(each.rows, observer.onRow);
      std::ranges::move(each.rows, std::back_inserter(known.rows));
      if (options.speaks())
        std::ranges::move(each.lines, std::back_inserter(known.lines));
    }
    return std::ranges::all_of(all, &BatchNews::isDone);
  }

  /// An earlier batch's file stays until a run has shown that it works.
  bool mayWrite(const std::string &path) const {
    return options.speaks() && !path.empty() && (known.hasBegun || !holdsSomething(path));
  }

  Expected<void> writeTable() {
    std::ranges::sort(known.rows, {}, &BatchRow::run);
    std::string csv = table.tableHeader();
    for (const BatchRow &row : known.rows)
      csv += row.csv;
    return replaceFile(options.batch.tablePath, csv);
  }

  /// Against a kill. What fails here is reported at the end.
  void keepFiles(double seconds) {
    if (!jointTrace && sweep.hasJointTrace() && mayWrite(options.outputs.trace))
      jointTrace = JointTrace::open(options.outputs.trace, table.traceHeader());
    if (jointTrace)
      for (const auto &[run, lines] : std::exchange(known.lines, {}))
        if (*jointTrace)
          (*jointTrace)->add(run, lines);

    const std::string &path = options.batch.tablePath;
    if (known.rows.size() == keptRows || seconds < keepingSeconds || !mayWrite(path) ||
        isWrittenDirectly(path))
      return;
    std::ignore = writeTable();
    keptRows = known.rows.size();
    keepingSeconds = seconds + 1;
  }

  /// A file that cannot be written costs neither the other nor the rows.
  BatchResult conclude(double seconds) {
    BatchResult result{.lanes = options.lanes, .seconds = seconds};
    auto note = [&](const Expected<void> &written) {
      if (!written)
        result.fileErrors.push_back(written.error());
    };
    if (keptRows > 0 || mayWrite(options.batch.tablePath))
      note(writeTable());
    if (jointTrace)
      note(jointTrace->and_then([](JointTrace &trace) { return trace.close(); }));
    result.rows = std::move(known.rows);
    std::ranges::sort(result.rows, {}, &BatchRow::run);
    return result;
  }

  Executor &firstExecutor;
  std::shared_ptr<const Plan> plan;
  const ProgramInfo &program;
  RunOptions options;
  const Sweep &sweep;
  const BatchObserver &observer;
  BatchTable table;
  std::atomic<size_t> nextRun;
  /// What this rank's lanes have to tell; and what all ranks have told, less the lines written.
  std::mutex newsMutex;
  BatchNews news, known;
  std::optional<Expected<JointTrace>> jointTrace;
  /// How many rows the table holds, and when it is next due.
  size_t keptRows = 0;
  double keepingSeconds = 1;
};

} // namespace

Expected<void> planLanes(RunOptions &options) {
  Expected<Sweep> sweep = Sweep::of(options);
  EVOC_TRY(sweep);
  const size_t ownRuns = (sweep->runs() + options.ranks() - 1) / options.ranks();
  options.lanes = static_cast<int>(std::min<size_t>(ownRuns, threadsOf(options)));
  if (options.externs.workers > 0)
    options.lanes = std::min(options.lanes, options.externs.workers);
  return {};
}

Expected<std::optional<Settings>> findStoredSettings(const RunOptions &options) {
  const Expected<Sweep> planned = Sweep::of(options);
  EVOC_TRY(planned);
  const Sweep &sweep = *planned;
  for (size_t run = 0; run < sweep.runs() && !options.resumePath.empty(); ++run) {
    Expected<std::optional<Checkpoint>> found = readIfThere(sweep.optionsOf(run).resumePath);
    EVOC_TRY(found);
    if (!*found)
      continue;
    Settings settings = (*found)->settings;
    settings.seed -= std::min(settings.seed, sweep.seedOf(run) - sweep.seedOf(0));
    std::erase_if(settings.params, [&](const Settings::Param &param) {
      return std::ranges::count(sweep.axes(), param.name, &Sweep::Axis::name) > 0;
    });
    return settings;
  }
  if (!options.resumePath.empty() && options.speaks())
    options.warn(
        fmt::format("there is no checkpoint '{}', so every run begins anew", options.resumePath));
  return std::nullopt;
}

Expected<BatchResult> runBatch(Executor &executor, const std::shared_ptr<const Plan> &plan,
                               const RunOptions &options, const BatchObserver &observer) {
  const Expected<Sweep> sweep = Sweep::of(options);
  EVOC_TRY(sweep);
  try {
    return Batch(executor, plan, options, *sweep, observer).run();
  } catch (const std::bad_alloc &) {
    return runFailure("out of memory");
  } catch (const std::system_error &error) {
    return runFailure("cannot start a thread for each run: {}", error.what());
  }
}

} // namespace evoc
