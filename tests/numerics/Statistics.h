// Statistical tests. Each returns a score that is about a standard normal for a good sample.
#ifndef EVOC_TESTS_NUMERICS_STATISTICS_H
#define EVOC_TESTS_NUMERICS_STATISTICS_H

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace evoc::numerics::testing {

using Sample = std::vector<double>;

/// A good sample scores beyond this, on either side, about once in 150,000 tests.
constexpr double rejectionScore = 4.5;

inline double normalCdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// Pearson's test that all cells are equally likely, through Wilson and Hilferty's cube root.
/// Counts that are too even score far below zero.
inline double chiSquareScore(const std::vector<int> &counts) {
  double total = 0;
  for (int count : counts)
    total += count;
  double expected = total / counts.size();
  double chiSquare = 0;
  for (int count : counts)
    chiSquare += (count - expected) * (count - expected) / expected;
  double freedom = counts.size() - 1.0;
  double variance = 2 / (9 * freedom);
  return (std::cbrt(chiSquare / freedom) - 1 + variance) / std::sqrt(variance);
}

/// Chi-square over equal cells of [0, 1].
inline double histogramScore(const Sample &sample, int cells) {
  std::vector<int> counts(cells);
  for (double u : sample)
    ++counts.at(std::min(static_cast<int>(u * cells), cells - 1));
  return chiSquareScore(counts);
}

/// Kolmogorov and Smirnov's test against the uniform distribution. With D the largest gap,
/// 2 sqrt(n) D passes s with chance 2 exp(-s^2 / 2), a tail much like a normal's.
inline double kolmogorovScore(Sample sample) {
  std::ranges::sort(sample);
  double size = sample.size();
  double gap = 0;
  for (size_t i = 0; i < sample.size(); ++i)
    gap = std::max({gap, sample[i] - i / size, (i + 1) / size - sample[i]});
  return 2 * std::sqrt(size) * gap;
}

/// Compares the mean of x^power with that of a distribution whose k-th moment is `moment(k)`.
inline double momentScore(const Sample &sample, int power, double (*moment)(int)) {
  double sum = 0;
  for (double x : sample) {
    double term = 1;
    for (int i = 0; i < power; ++i)
      term *= x;
    sum += term;
  }
  double variance = moment(2 * power) - moment(power) * moment(power);
  return (sum / sample.size() - moment(power)) / std::sqrt(variance / sample.size());
}

/// Compares the number of values above `threshold` with the `chance` of one.
inline double tailScore(const Sample &sample, double threshold, double chance) {
  double count = std::ranges::count_if(sample, [&](double x) { return x > threshold; });
  double expected = chance * sample.size();
  return (count - expected) / std::sqrt(expected * (1 - chance));
}

/// The worst of three tests that two uniform samples are independent: their correlation, and
/// chi-square on their leading four bits together and on bits 17 to 20 together.
inline double dependenceScore(const Sample &first, const Sample &second) {
  double products = 0;
  for (size_t i = 0; i < first.size(); ++i)
    products += (first[i] - 0.5) * (second[i] - 0.5);
  double worst = std::fabs(12 * products / std::sqrt(first.size()));
  for (double scale : {0x1p4, 0x1p20}) {
    auto digit = [&](double u) { return static_cast<int>(u * scale) % 16; };
    std::vector<int> counts(256);
    for (size_t i = 0; i < first.size(); ++i)
      ++counts[16 * digit(first[i]) + digit(second[i])];
    worst = std::max(worst, std::fabs(chiSquareScore(counts)));
  }
  return worst;
}

} // namespace evoc::numerics::testing

#endif
