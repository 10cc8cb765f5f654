#include "tools/evoc/check/Trajectories.h"

#include "runtime/support/PlainText.h"

#include <fmt/ranges.h>

namespace evoc {
namespace {

Json toJson(const std::optional<Divergence> &divergence) {
  if (!divergence)
    return nullptr;
  Json values = Json::array();
  for (const Mismatch &value : divergence->values)
    values.push_back(
        {{"place", value.place}, {"expected", value.expected}, {"found", value.actual}});
  return {
      {"generation", divergence->generation}, {"states", divergence->states}, {"values", values}};
}

void addLines(std::vector<std::string> &lines, const Divergence &divergence,
              const std::array<std::string, 2> &names) {
  if (!divergence.states.empty())
    lines.push_back(fmt::format("  {} {}: other bits",
                                divergence.states.size() == 1 ? "state" : "states",
                                fmt::join(divergence.states, ", ")));
  for (const Mismatch &value : divergence.values)
    lines.push_back(fmt::format("  {}: {} ({}), {} ({})", value.place, value.expected, names[0],
                                value.actual, names[1]));
}

} // namespace

std::string TrajectoryReport::text() const {
  std::string joined;
  for (const std::string &line : lines)
    joined += fmt::format("  {}\n", printable(line));
  return joined;
}

TrajectoryReport describeTrajectories(const DivergenceFinder &finder,
                                      const std::vector<Change> &changes,
                                      const std::array<std::string, 2> &names, bool mayAdd) {
  TrajectoryReport report{.differs = finder.divergence() || !finder.onlyInFirst.empty() ||
                                     (!mayAdd && !finder.onlyInSecond.empty())};
  std::vector<std::string> &lines = report.lines;
  if (const std::optional<Divergence> &first = finder.divergence()) {
    lines.push_back(fmt::format("DIFFERENT from generation {}", first->generation));
    addLines(lines, *first, names);
  } else if (report.differs) {
    lines.push_back(fmt::format("DIFFERENT in what they hold; the rest is the same in {}",
                                countOf(finder.comparedGenerations, "generation")));
  } else {
    lines.push_back(fmt::format("same in {}", countOf(finder.comparedGenerations, "generation")));
  }
  if (const std::optional<Divergence> &later = finder.laterInTracks()) {
    lines.push_back(fmt::format("tracked values show it from generation {}", later->generation));
    addLines(lines, *later, names);
  }
  for (const std::string &value : finder.onlyInFirst)
    lines.push_back(fmt::format("not compared: {} ({} only)", value, names[0]));
  for (const std::string &value : finder.onlyInSecond)
    lines.push_back(fmt::format("not compared: {} ({} only)", value, names[1]));

  Json changed = Json::array();
  for (const Change &change : changes) {
    lines.push_back("changed: " + change.text);
    changed.push_back(change.text);
  }
  if (report.differs && std::ranges::none_of(changes, &Change::matters))
    lines.emplace_back("the program, its seed, its params and its inputs are unchanged");
  report.json = {{"compared_generations", finder.comparedGenerations},
                 {"changes", changed},
                 {"divergence", toJson(finder.divergence())},
                 {"later_in_tracks", toJson(finder.laterInTracks())},
                 {"only_in_first", finder.onlyInFirst},
                 {"only_in_second", finder.onlyInSecond}};
  return report;
}

} // namespace evoc
