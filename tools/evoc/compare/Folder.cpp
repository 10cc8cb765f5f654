#include "tools/evoc/compare/Folder.h"

#include "tools/common/Report.h"
#include "tools/evoc/compare/Ledger.h"
#include "tools/evoc/compare/RunsTable.h"
#include "tools/evoc/compare/Tables.h"
#include "tools/plot/Curves.h"

#include <algorithm>
#include <set>

namespace evoc::compare {
namespace {

namespace fs = std::filesystem;

/// One for each problem, of letters, digits and a few signs.
std::vector<std::string> plotNamesOf(const Results &results) {
  constexpr size_t mostBytes = 80;
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const std::string &problem :
       results.runs > 0 ? results.problems : std::vector<std::string>()) {
    std::string name = "convergence";
    for (char c : problem.empty() ? "" : '-' + problem.substr(0, mostBytes))
      if (const bool isPlain = std::isalnum(static_cast<unsigned char>(c)) || c == '.' || c == '_';
          isPlain || !name.ends_with('-'))
        name += isPlain ? c : '-';
    if (!taken.insert(name).second)
      name += fmt::format("+{}", names.size() + 1);
    names.push_back(name + ".svg");
  }
  return names;
}

Expected<std::string> drawProblem(const Results &results, size_t problem) {
  std::vector<plot::Series> all;
  for (size_t algorithm = 0; algorithm < results.algorithms.size(); ++algorithm) {
    const Cell &cell = results.at(problem, algorithm);
    plot::Series &series =
        all.emplace_back(plot::Series{{}, results.algorithms[algorithm], /*isLabelGiven=*/true});
    for (const Outcome &run : cell.runs) {
      plot::Source source{.kind = plot::Source::Kind::Recording,
                          .name = cell.label,
                          .tracks = {{cell.track, {ElementType::F64}}}};
      for (const auto &[reached, value] : run.curve) {
        source.generations.push_back(reached);
        source.tracks.front().values.push_back(value);
      }
      source.evaluations = source.generations;
      series.runs.push_back(std::move(source));
    }
  }
  PlotOptions options{.title = results.problems[problem]};
  if (results.at(problem, 0).budget)
    options.progress = PlotOptions::Progress::Evaluations;
  plot::Warnings ignored;
  return plot::drawCurves(all, options, ignored);
}

} // namespace

Expected<void> checkFolder(const std::string &folder, const Results &results,
                           const std::vector<std::string> &readPaths) {
  std::vector<std::string> paths = plotNamesOf(results);
  paths.insert(paths.end(), {"table.md", "table.tex"});
  if (results.runs > 0)
    paths.emplace_back("runs.csv");
  std::error_code ignored;
  const bool isOurs = fs::exists(fs::path(folder) / ledgerName, ignored);
  for (std::string &path : paths) {
    path = fs::path(folder) / path;
    if (!isOurs && fs::exists(path, ignored))
      return badInput(
          "'{}' would be replaced, and is not an experiment's; give --out another folder", path);
  }
  return checkDistinctFiles({}, paths, readPaths);
}

void removeOtherPlots(const std::string &folder, const Results &earlier, const Results &next) {
  const std::vector<std::string> kept = plotNamesOf(next);
  std::error_code ignored;
  for (const std::string &name : plotNamesOf(earlier))
    if (std::ranges::count(kept, name) == 0)
      fs::remove(fs::path(folder) / name, ignored);
}

Expected<void> writeFolder(const std::string &folder, const Results &results,
                           const Standings &standings) {
  const fs::path home(folder);
  if (results.runs > 0)
    EVOC_TRY(replaceFile(home / "runs.csv", runsAsCsv(results)));
  EVOC_TRY(replaceFile(home / "table.md", tableAsMarkdown(results, standings)));
  EVOC_TRY(replaceFile(home / "table.tex", tableAsLatex(results, standings)));
  const std::vector<std::string> names = plotNamesOf(results);
  for (size_t problem = 0; problem < names.size(); ++problem) {
    if (const Expected<std::string> svg = drawProblem(results, problem)) {
      EVOC_TRY(replaceFile(home / names[problem], *svg));
    } else {
      reportWarning(fmt::format("there is no {}: {}", names[problem], svg.error().message));
      std::error_code ignored;
      fs::remove(home / names[problem], ignored);
    }
  }
  return {};
}

} // namespace evoc::compare
