#include "tools/evoc/compare/Tables.h"

#include "runtime/support/Json.h"
#include "runtime/support/PlainText.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace evoc::compare {
namespace {

using Grid = std::vector<std::vector<std::string>>;

/// How a form writes the user's text, the best of a row, and the three marks.
struct Style {
  std::string (*escape)(std::string_view);
  std::string_view bold, better, level, worse;

  std::string_view of(char mark) const {
    return mark == '+' ? better : mark == '=' ? level : worse;
  }
};

std::string escapeMarkdown(std::string_view text) {
  std::string escaped;
  for (char c : printable(text))
    escaped += std::string_view("\\`*_[]<>|~&$").find(c) == std::string_view::npos
                   ? std::string{c}
                   : std::string{'\\', c};
  return escaped;
}

std::string escapeLatex(std::string_view text) {
  static const std::map<char, std::string_view> commands = {{'\\', "\\textbackslash{}"},
                                                            {'~', "\\textasciitilde{}"},
                                                            {'^', "\\textasciicircum{}"},
                                                            {'<', "\\textless{}"},
                                                            {'>', "\\textgreater{}"},
                                                            {'|', "\\textbar{}"},
                                                            {'[', "{[}"},
                                                            {']', "{]}"},
                                                            {'*', "{*}"}};
  std::string escaped;
  for (char c : printable(text)) {
    if (auto command = commands.find(c); command != commands.end())
      escaped += command->second;
    else
      escaped += std::string_view("#$%&_{}").find(c) == std::string_view::npos
                     ? std::string{c}
                     : std::string{'\\', c};
  }
  return escaped;
}

constexpr Style plainStyle{printable, "{}", "+", "=", "−"},
    markdownStyle{escapeMarkdown, "**{}**", "+", "=", "−"},
    latexStyle{escapeLatex, "\\textbf{{{}}}", "$+$", "$=$", "$-$"};

std::string inExponents(double value, int decimals) {
  return std::isnan(value) ? "nan" : fmt::format("{:.{}e}", value + 0.0, decimals);
}

/// Two, or as many more as tell the row's best median from the others.
int decimalsFor(const std::vector<Standing> &row) {
  constexpr int most = 9;
  const auto best = std::ranges::find_if(row, &Standing::isBest);
  int decimals = 2;
  auto looksBest = [&](const Standing &other) {
    return !other.isBest &&
           inExponents(other.median, decimals) == inExponents(best->median, decimals);
  };
  while (best != row.end() && decimals < most && std::ranges::any_of(row, looksBest))
    ++decimals;
  return decimals;
}

/// Its first row is the head, and its last two the foot.
Grid gridOf(const Results &results, const Standings &standings, const Style &style) {
  Grid grid{{"Problem"}};
  std::vector<std::string> counts{fmt::format("{}/{}/{}", style.better, style.level, style.worse)},
      ranks{"Mean rank"};
  for (size_t column = 0; column < results.algorithms.size(); ++column) {
    grid.front().push_back(style.escape(results.algorithms[column]));
    counts.push_back(column == standings.baseline
                         ? "baseline"
                         : fmt::format("{}/{}/{}", standings.countMarks(column, '+'),
                                       standings.countMarks(column, '='),
                                       standings.countMarks(column, '-')));
    ranks.push_back(fmt::format("{:.2f}", standings.friedman.meanRanks[column]));
  }
  for (size_t problem = 0; problem < results.problems.size(); ++problem) {
    std::vector<std::string> &row = grid.emplace_back(1, style.escape(results.problems[problem]));
    const int decimals = decimalsFor(standings.rows[problem]);
    for (const Standing &standing : standings.rows[problem])
      row.push_back(fmt::format("{} ({}){}{}",
                                fmt::format(fmt::runtime(standing.isBest ? style.bold : "{}"),
                                            inExponents(standing.median, decimals)),
                                inExponents(standing.interquartileRange, 1),
                                standing.mark ? " " : "",
                                standing.mark ? style.of(standing.mark) : ""));
  }
  grid.insert(grid.end(), {counts, ranks});
  return grid;
}

template <class T> std::string formatSpan(const std::set<T> &values) {
  return values.size() == 1 ? fmt::to_string(*values.begin())
                            : fmt::format("{} to {}", *values.begin(), *values.rbegin());
}

/// Its sentences.
std::vector<std::string> captionOf(const Results &results, const Standings &standings,
                                   const Style &style) {
  std::set<std::string> tracks;
  std::set<uint64_t> budgets;
  std::set<size_t> runs;
  size_t failed = 0;
  for (const Cell &cell : results.cells) {
    tracks.insert(style.escape(cell.track));
    if (cell.budget)
      budgets.insert(*cell.budget);
    runs.insert(cell.runs.size());
    failed +=
        std::ranges::count_if(cell.runs, [](const Outcome &run) { return std::isnan(run.value); });
  }
  std::vector<std::string> sentences{
      fmt::format("Median (interquartile range) of {} over {} runs{}; {} is better.",
                  fmt::join(tracks, " or "), formatSpan(runs),
                  budgets.empty() ? "" : fmt::format(" of {} evaluations", formatSpan(budgets)),
                  results.isLargerBetter ? "larger" : "smaller"),
      fmt::format(
          "{}, {} and {} mean better than, no evidence of a difference from, and worse than {}.",
          style.better, style.level, style.worse,
          style.escape(results.algorithms[standings.baseline])),
      fmt::format("They come from Mann-Whitney tests at the {} level, with Holm's correction "
                  "within each problem.",
                  significanceLevel)};
  if (results.problems.size() > 1)
    sentences.push_back(fmt::format("Friedman's test of the ranks of the medians gives p = {:.2g}.",
                                    standings.friedman.p));
  if (failed > 0)
    sentences.push_back(fmt::format("NaN, in which {} ended, ranks last.", countOf(failed, "run")));
  return sentences;
}

} // namespace

std::string tableAsText(const Results &results, const Standings &standings) {
  return fmt::format("{}\n{}\n", formatTable(gridOf(results, standings, plainStyle)),
                     fmt::join(captionOf(results, standings, plainStyle), "\n"));
}

std::string tableAsMarkdown(const Results &results, const Standings &standings) {
  Grid grid = gridOf(results, standings, markdownStyle);
  grid.emplace(grid.begin() + 1, grid.front().size(), "---");
  std::string text;
  for (const std::vector<std::string> &row : grid)
    text += fmt::format("| {} |\n", fmt::join(row, " | "));
  return fmt::format("{}\n{}\n", text,
                     fmt::join(captionOf(results, standings, markdownStyle), " "));
}

std::string tableAsLatex(const Results &results, const Standings &standings) {
  const Grid grid = gridOf(results, standings, latexStyle);
  std::string rows;
  for (size_t row = 0; row < grid.size(); ++row)
    rows += fmt::format("{}{} \\\\\n", row <= 1 || row + 2 == grid.size() ? "\\hline\n" : "",
                        fmt::join(grid[row], " & "));
  return fmt::format("\\begin{{table}}\n\\centering\n\\caption{{{}}}\n\\begin{{tabular}}{{{}}}\n{}"
                     "\\hline\n\\end{{tabular}}\n\\end{{table}}\n",
                     fmt::join(captionOf(results, standings, latexStyle), " "),
                     std::string(grid.front().size(), 'l'), rows);
}

std::string tableAsJson(const Results &results, const Standings &standings) {
  Json cells = Json::array();
  for (size_t problem = 0; problem < results.problems.size(); ++problem) {
    for (size_t algorithm = 0; algorithm < results.algorithms.size(); ++algorithm) {
      const Cell &cell = results.at(problem, algorithm);
      const auto &[median, range, isBest, p, adjustedP, mark] = standings.rows[problem][algorithm];
      cells.push_back({{"problem", results.problems[problem]},
                       {"algorithm", results.algorithms[algorithm]},
                       {"track", cell.track},
                       {"evaluations", orNull(cell.budget)},
                       {"median", median},
                       {"interquartile_range", range},
                       {"p_value", mark ? Json(p) : Json()},
                       {"holm_p_value", mark ? Json(adjustedP) : Json()},
                       {"mark", mark ? Json(std::string{mark}) : Json()},
                       {"values", cell.values()}});
    }
  }
  return printJson({{"algorithms", results.algorithms},
                    {"problems", results.problems},
                    {"baseline", results.algorithms[standings.baseline]},
                    {"larger_is_better", results.isLargerBetter},
                    {"mean_ranks", standings.friedman.meanRanks},
                    {"friedman_statistic", standings.friedman.statistic},
                    {"friedman_p_value", standings.friedman.p},
                    {"cells", cells}});
}

} // namespace evoc::compare
