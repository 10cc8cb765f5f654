// Rank statistics of samples in which NaN is the largest value.
#ifndef EVOC_TOOLS_EVOC_COMPARE_STATISTICS_H
#define EVOC_TOOLS_EVOC_COMPARE_STATISTICS_H

#include <span>
#include <vector>

namespace evoc::compare {

constexpr double significanceLevel = 0.05;

/// Negated if larger is better, so that NaN is the worst in either direction.
std::vector<double> costsOf(std::vector<double> values, bool isLargerBetter);

struct MedianEstimate {
  double median = 0;
  /// Two of the values: the closest pair that holds the true median with 95% confidence, or the
  /// outermost if none does. `confidence` is what they do give.
  double low = 0, high = 0, confidence = 0;
};

/// Of at least one value.
MedianEstimate estimateMedian(std::span<const double> sample);

struct RankTest {
  /// Mann and Whitney's U of the first sample: the pairs in which it has the larger value, with a
  /// tie counted as half.
  double u = 0;
  /// Two-sided. Exact if nothing ties and a sample has at most 8 values; otherwise by the normal
  /// approximation, corrected for ties and for continuity.
  double p = 1;
  /// U over the number of pairs: the A12 of Vargha and Delaney (2000).
  double shareOfPairs = 0;
};

RankTest testRanks(std::span<const double> first, std::span<const double> second);

/// From the first quartile to the third, which are interpolated as NumPy does.
double interquartileRange(std::span<const double> sample);

/// Each p, raised so that a level holds for all the tests together (Holm, 1979).
std::vector<double> adjustByHolm(std::span<const double> p);

struct FriedmanTest {
  /// Of each column, from 1. Values that tie share their ranks.
  std::vector<double> meanRanks;
  /// Corrected for ties, and taken as chi-squared.
  double statistic = 0, p = 1;
};

/// Ranks the values within each row (Friedman, 1937).
FriedmanTest testFriedman(const std::vector<std::vector<double>> &rows);

} // namespace evoc::compare

#endif
