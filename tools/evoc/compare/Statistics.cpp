#include "tools/evoc/compare/Statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace evoc::compare {
namespace {

bool isBelow(double a, double b) { return a < b || (!std::isnan(a) && std::isnan(b)); }

std::vector<double> sorted(std::span<const double> first, std::span<const double> second = {}) {
  std::vector<double> values(first.begin(), first.end());
  values.insert(values.end(), second.begin(), second.end());
  std::ranges::sort(values, isBelow);
  return values;
}

/// That n fair coins give k heads.
double chanceOfHeads(double n, double k) {
  return std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) -
                  n * std::numbers::ln2);
}

/// That U is at most `u`, for samples of m and n values. The ways to get each U are the
/// coefficients of the product over i of (1 - q^(n + i)) / (1 - q^i).
double exactTail(size_t m, size_t n, size_t u) {
  std::vector<double> ways(m * n + 1);
  ways[0] = 1;
  for (size_t i = 1; i <= m; ++i) {
    for (size_t power = ways.size(); power-- > n + i;)
      ways[power] -= ways[power - n - i];
    for (size_t power = i; power < ways.size(); ++power)
      ways[power] += ways[power - i];
  }
  return std::accumulate(ways.data(), ways.data() + u + 1, 0.0) /
         std::accumulate(ways.begin(), ways.end(), 0.0);
}

/// That a chi-squared variable is above x.
double chiSquaredTail(double x, size_t freedom) {
  double tail = freedom % 2 ? std::erfc(std::sqrt(x / 2)) : 0;
  for (size_t k = freedom % 2; k < freedom && x > 0; k += 2) {
    const double half = static_cast<double>(k) / 2;
    tail += std::exp(half * std::log(x / 2) - x / 2 - std::lgamma(half + 1));
  }
  return x > 0 ? std::min(tail, 1.0) : 1;
}

} // namespace

std::vector<double> costsOf(std::vector<double> values, bool isLargerBetter) {
  for (double &value : values)
    value = isLargerBetter ? -value : value;
  return values;
}

MedianEstimate estimateMedian(std::span<const double> sample) {
  constexpr double allowedMiss = 0.05;
  const std::vector<double> values = sorted(sample);
  const size_t count = values.size();
  auto missesBy = [&](size_t below) {
    return 2 * chanceOfHeads(static_cast<double>(count), static_cast<double>(below));
  };
  size_t outside = 0;
  double miss = missesBy(0);
  while (miss + missesBy(outside + 1) <= allowedMiss)
    miss += missesBy(++outside);
  const double lower = values[(count - 1) / 2], upper = values[count / 2];
  return {lower == upper ? lower : lower / 2 + upper / 2, values[outside],
          values[count - 1 - outside], 1 - miss};
}

RankTest testRanks(std::span<const double> first, std::span<const double> second) {
  constexpr size_t mostForExact = 8;
  RankTest test;
  const std::vector<double> others = sorted(second), all = sorted(first, second);
  for (double value : first) {
    const auto equal = std::ranges::equal_range(others, value, isBelow);
    test.u +=
        static_cast<double>(equal.begin() - others.begin()) + static_cast<double>(equal.size()) / 2;
  }
  double tieTerm = 0;
  for (auto tie = all.begin(); tie != all.end();) {
    const auto end = std::upper_bound(tie, all.end(), *tie, isBelow);
    const auto size = static_cast<double>(end - tie);
    tieTerm += size * size * size - size;
    tie = end;
  }

  const auto pairs = static_cast<double>(first.size() * second.size()),
             total = static_cast<double>(all.size());
  test.shareOfPairs = test.u / pairs;
  const double lesserU = std::min(test.u, pairs - test.u);
  const size_t smaller = std::min(first.size(), second.size());
  const double variance = pairs / 12 * (total + 1 - tieTerm / (total * (total - 1)));
  if (tieTerm == 0 && smaller <= mostForExact)
    test.p = 2 * exactTail(smaller, all.size() - smaller, static_cast<size_t>(lesserU));
  else if (variance > 0)
    test.p = std::erfc((pairs / 2 - lesserU - 0.5) / std::sqrt(2 * variance));
  test.p = std::min(test.p, 1.0);
  return test;
}

double interquartileRange(std::span<const double> sample) {
  const std::vector<double> values = sorted(sample);
  auto quantile = [&](double share) {
    const double rank = share * static_cast<double>(values.size() - 1);
    return std::lerp(values[static_cast<size_t>(rank)],
                     values[static_cast<size_t>(std::ceil(rank))], rank - std::floor(rank));
  };
  return quantile(0.75) - quantile(0.25);
}

std::vector<double> adjustByHolm(std::span<const double> p) {
  std::vector<size_t> order(p.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t test) { return p[test]; });
  std::vector<double> adjusted(p.size());
  double largest = 0;
  auto left = static_cast<double>(p.size());
  for (size_t test : order)
    adjusted[test] = largest = std::clamp(left-- * p[test], largest, 1.0);
  return adjusted;
}

FriedmanTest testFriedman(const std::vector<std::vector<double>> &rows) {
  const size_t columns = rows.front().size();
  const auto count = static_cast<double>(rows.size());
  const double middle = static_cast<double>(columns + 1) / 2;
  FriedmanTest test{std::vector<double>(columns)};
  double within = 0, between = 0;
  for (const std::vector<double> &row : rows) {
    const std::vector<double> ascending = sorted(row);
    for (size_t column = 0; column < columns; ++column) {
      const auto equal = std::ranges::equal_range(ascending, row[column], isBelow);
      const double rank = static_cast<double>(equal.begin() - ascending.begin()) +
                          static_cast<double>(equal.size() + 1) / 2;
      test.meanRanks[column] += rank;
      within += (rank - middle) * (rank - middle);
    }
  }
  for (double &rank : test.meanRanks) {
    between += (rank - count * middle) * (rank - count * middle);
    rank /= count;
  }
  test.statistic = within > 0 ? static_cast<double>(columns - 1) * between / within : 0;
  test.p = chiSquaredTail(test.statistic, columns - 1);
  return test;
}

} // namespace evoc::compare
