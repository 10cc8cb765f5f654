#include "tools/evoc/compare/Experiment.h"

#include "runtime/batch/Batch.h"
#include "runtime/run/Agreement.h"
#include "tools/common/Interrupts.h"
#include "tools/evoc/Loading.h"
#include "tools/evoc/compare/Terms.h"

#include <mutex>

namespace evoc::compare {

/// For each run, whether the ledger of the rank that speaks has it.
static Expected<std::vector<bool>> takeKept(Cell &cell, const Results &results,
                                            const Ledger *ledger, Cluster *cluster) {
  std::string marks(results.runs, 0);
  cell.runs.resize(results.runs);
  for (uint32_t run = 0; ledger && run < results.runs; ++run) {
    if (const Outcome *kept = ledger->find(cell.key, results.firstSeed + run)) {
      cell.runs[run] = *kept;
      marks[run] = 1;
    }
  }
  if (cluster) {
    EVOC_TRY(agreeOn(*cluster, fmt::format("{} {} {}", cell.key, results.firstSeed, results.runs),
                     "their experiments"));
    EVOC_TRY(cluster->gather(marks).map(
        [&](const std::vector<std::string> &all) { marks = all.front(); }));
  }
  return std::vector<bool>(marks.begin(), marks.end());
}

static Expected<void> runCell(Design &design, size_t number, Ledger *ledger) {
  const Results &results = design.results;
  Cell &cell = design.results.cells[number];
  CommandOptions &options = design.options[number];
  options.run.batch.seeds = results.runs;
  const Expected<std::vector<bool>> kept = takeKept(cell, results, ledger, options.run.cluster);
  EVOC_TRY(kept);
  size_t missing = llvm::count(*kept, false);
  if (missing == 0)
    return {};
  EVOC_TRY(planLanes(options.run));
  // The runs of a cell are alike, so one warning stands for all.
  options.run.onWarning = [&results, number,
                           once = std::make_shared<std::once_flag>()](const std::string &message) {
    std::call_once(*once, [&] {
      showProgress("");
      reportWarning(blameCell({.message = message}, results, number).message);
    });
  };
  const auto graph = loadQuietly(options);
  EVOC_TRY(graph);
  if (!isAsSettled(cell, options, **graph))
    return badInput("a file of {} has changed since the experiment began", options.path);
  const Expected<Runnable> runnable = makeRunnable(*graph, options);
  if (!runnable)
    return tl::unexpected(blameCell(runnable.error(), results, number));

  const std::vector<TrackInfo> &tracks = (*graph)->info.tracks;
  BatchObserver observer{.leftOut = *kept,
                         .curveTrack = std::ranges::find(tracks, cell.track, &TrackInfo::name) -
                                       tracks.begin()};
  Expected<void> written;
  observer.onRow = [&](const BatchRow &row) {
    if (!row.result || row.result->stoppedBy == StopReason::Interrupt)
      return;
    --missing;
    cell.runs[row.run] = {results.firstSeed + row.run,
                          row.result->tracks[*observer.curveTrack].numberAt(0),
                          row.result->evaluations,
                          row.result->generation,
                          std::string(nameOf(row.result->stoppedBy)),
                          row.curve};
    if (ledger && written)
      written = ledger->addRun(cell.key, cell.runs[row.run]);
  };
  if (options.run.speaks())
    observer.onProgress = [&](size_t, size_t) {
      showProgress(fmt::format("run {} of {}", (number + 1) * results.runs - missing,
                               results.cells.size() * results.runs));
    };
  const InterruptScope interrupts;
  const Expected<BatchResult> batch =
      runBatch(*runnable->executor, runnable->plan, options.run, observer);
  showProgress("");
  EVOC_TRY(batch);
  EVOC_TRY(written);
  for (const BatchRow &row : batch->rows)
    if (!row.result && row.result.error().kind != Error::Kind::Interrupted)
      return tl::unexpected(
          blameCell(row.result.error(), results, number, results.firstSeed + row.run));
  if (missing > 0 || InterruptScope::flag())
    return tl::unexpected(Error{
        Error::Kind::Interrupted,
        ledger ? "interrupted; the runs that have ended are kept, and the same command goes on"
               : "interrupted; --out would keep the runs that have ended"});
  return {};
}

Expected<void> runExperiment(Design &design, Ledger *ledger) {
  for (size_t cell = 0; cell < design.options.size(); ++cell)
    EVOC_TRY(runCell(design, cell, ledger));
  return {};
}

} // namespace evoc::compare
