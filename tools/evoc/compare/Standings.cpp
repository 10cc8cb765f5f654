#include "tools/evoc/compare/Standings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace evoc::compare {

size_t Standings::countMarks(size_t algorithm, char mark) const {
  return std::ranges::count(rows, mark, [&](const auto &row) { return row[algorithm].mark; });
}

static void markAgainst(size_t baseline, const std::vector<std::vector<double>> &costs,
                        std::vector<Standing> &row) {
  std::vector<double> p;
  for (size_t column = 0; column < row.size(); ++column) {
    if (column == baseline)
      continue;
    const RankTest test = testRanks(costs[baseline], costs[column]);
    p.push_back(row[column].p = test.p);
    row[column].mark = test.shareOfPairs > 0.5 ? '+' : '-';
  }
  const std::vector<double> adjusted = adjustByHolm(p);
  auto next = adjusted.begin();
  for (Standing &standing : row) {
    if (!standing.mark)
      continue;
    standing.adjustedP = *next++;
    standing.mark = standing.adjustedP < significanceLevel ? standing.mark : '=';
  }
}

Expected<size_t> findBaseline(const Results &results, const std::string &baseline) {
  const auto named = std::ranges::find(results.algorithms, baseline);
  if (!baseline.empty() && named == results.algorithms.end())
    return badInput("--baseline {}: the algorithms are '{}'", baseline,
                    fmt::join(results.algorithms, "', '"));
  return baseline.empty() ? 0 : named - results.algorithms.begin();
}

Expected<Standings> rankResults(const Results &results, const std::string &baseline) {
  const Expected<size_t> first = findBaseline(results, baseline);
  EVOC_TRY(first);
  Standings standings{*first};
  std::vector<std::vector<double>> medians(results.problems.size());
  for (size_t problem = 0; problem < medians.size(); ++problem) {
    std::vector<std::vector<double>> costs;
    std::vector<Standing> &row = standings.rows.emplace_back();
    double least = NAN;
    for (size_t algorithm = 0; algorithm < results.algorithms.size(); ++algorithm) {
      costs.push_back(costsOf(results.at(problem, algorithm).values(), results.isLargerBetter));
      const double median = medians[problem].emplace_back(estimateMedian(costs.back()).median);
      row.push_back({results.isLargerBetter ? -median : median, interquartileRange(costs.back())});
      least = std::fmin(least, median);
    }
    for (size_t algorithm = 0; algorithm < row.size(); ++algorithm)
      row[algorithm].isBest = medians[problem][algorithm] == least;
    markAgainst(*first, costs, row);
  }
  standings.friedman = testFriedman(medians);
  return standings;
}

} // namespace evoc::compare
