// evoc compare: gets results by running or by reading, and reports them.
#include "runtime/inputs/Names.h"
#include "tools/evoc/compare/Experiment.h"
#include "tools/evoc/compare/Folder.h"
#include "tools/evoc/compare/Pair.h"
#include "tools/evoc/compare/RunsTable.h"
#include "tools/evoc/compare/Tables.h"
#include "tools/evoc/compare/Terms.h"

namespace evoc {
namespace {

using namespace compare;

bool isFolder(const std::string &path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

bool isTable(const std::string &path) {
  const std::string extension = std::filesystem::path(path).extension();
  return inputs::equalIgnoringCase(extension, ".csv") ||
         inputs::equalIgnoringCase(extension, ".tsv");
}

/// The ledger marks the folder as an experiment's, and keeps a second one out of it.
Expected<std::optional<Ledger>> openFolder(const CommandOptions &options, const Results &results,
                                           const std::vector<std::string> &readPaths) {
  EVOC_TRY(findBaseline(results, options.compare.baseline));
  if (options.compare.folder.empty() || !options.run.speaks())
    return std::nullopt;
  EVOC_TRY(checkFolder(options.compare.folder, results, readPaths));
  return Ledger::open(options.compare.folder);
}

Expected<Conclusion> conclude(const CommandOptions &options, const Results &results) {
  if (!options.run.speaks())
    return Conclusion();
  const Expected<Standings> standings = rankResults(results, options.compare.baseline);
  EVOC_TRY(standings);
  if (!options.compare.folder.empty())
    EVOC_TRY(writeFolder(options.compare.folder, results, *standings));
  if (results.cells.size() == 2 && results.runs > 0)
    return Conclusion{describePair(results, options.run.json)};
  return Conclusion{(options.run.json ? tableAsJson : tableAsText)(results, *standings)};
}

/// Tables store no budget. A run may end a generation short of one, so a tenth is let pass.
void warnOfUnequalBudgets(const Results &results) {
  for (size_t problem = 0; problem < results.problems.size(); ++problem) {
    std::map<uint64_t, std::string> byMost;
    for (size_t algorithm = 0; algorithm < results.algorithms.size(); ++algorithm)
      if (const uint64_t most =
              std::ranges::max(results.at(problem, algorithm).runs, {}, &Outcome::evaluations)
                  .evaluations)
        byMost.emplace(most, results.algorithms[algorithm]);
    if (byMost.empty() ||
        byMost.begin()->first >= byMost.rbegin()->first - byMost.rbegin()->first / 10)
      continue;
    reportWarning(fmt::format("the budgets may differ: on the problem '{}', '{}' made at most {} "
                              "evaluations, and '{}' {}",
                              results.problems[problem], byMost.begin()->second,
                              byMost.begin()->first, byMost.rbegin()->second,
                              byMost.rbegin()->first));
  }
}

Expected<Conclusion> reportSaved(const CommandOptions &options) {
  const CompareOptions &given = options.compare;
  if (!std::ranges::all_of(given.paths, isTable) && given.paths.size() > 1)
    return badInput(
        "give programs, or tables of runs, or one folder of an experiment; but no mixture");
  if (given.asksForRuns)
    return badInput("saved results are not run again, so they take only --out, --baseline, "
                    "--larger-is-better and --json");
  Expected<Results> results =
      isFolder(given.paths.front())
          ? Ledger::read(given.paths.front()).and_then([](const Ledger &ledger) {
              return ledger.results();
            })
          : readRunsTables(given.paths);
  EVOC_TRY(results);
  if (results->runs == 0)
    warnOfUnequalBudgets(*results);
  results->isLargerBetter |= given.isLargerBetter;
  const auto ledger = openFolder(options, *results, given.paths);
  EVOC_TRY(ledger);
  return conclude(options, *results);
}

Expected<Conclusion> runAndConclude(const CommandOptions &options) {
  Expected<Design> design = spellOut(options);
  EVOC_TRY(design);
  EVOC_TRY(settleTerms(*design, options.compare.track));
  Expected<std::optional<Ledger>> ledger = openFolder(options, design->results, design->readPaths);
  EVOC_TRY(ledger);
  if (*ledger && (*ledger)->lastDesign())
    removeOtherPlots(options.compare.folder, *(*ledger)->lastDesign(), design->results);
  if (*ledger)
    EVOC_TRY((*ledger)->addDesign(design->results));
  EVOC_TRY(runExperiment(*design, *ledger ? &**ledger : nullptr));
  return conclude(options, design->results);
}

} // namespace

int compareCommand(const CommandOptions &options) {
  CommandOptions own = options;
  const bool isSaved = std::ranges::any_of(
      own.compare.paths, [](const std::string &path) { return isFolder(path) || isTable(path); });
  return workAndReport(own.run,
                       [&](bool &) { return isSaved ? reportSaved(own) : runAndConclude(own); });
}

} // namespace evoc
