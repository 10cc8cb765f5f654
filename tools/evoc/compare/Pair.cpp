#include "tools/evoc/compare/Pair.h"

#include "runtime/support/Json.h"
#include "runtime/support/PlainText.h"
#include "tools/evoc/compare/Statistics.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace evoc::compare {
namespace {

constexpr std::array letters{"A", "B"};

struct Judgement {
  std::array<MedianEstimate, 2> medians;
  RankTest test;
  /// That a run of A beats a run of B, with a tie counted as half.
  double chanceOfA = 0;
  bool isIdentical = false;

  std::string_view verdict() const {
    if (isIdentical)
      return "identical";
    if (test.p >= significanceLevel)
      return "no_evidence";
    return chanceOfA > 0.5 ? "a_is_better" : "b_is_better";
  }
};

Judgement judge(const Results &results) {
  std::array<std::vector<double>, 2> costs;
  Judgement judgement;
  for (size_t side : {0, 1}) {
    costs[side] = costsOf(results.cells[side].values(), results.isLargerBetter);
    const auto [median, low, high, confidence] = estimateMedian(costs[side]);
    judgement.medians[side] = results.isLargerBetter
                                  ? MedianEstimate{-median, -high, -low, confidence}
                                  : MedianEstimate{median, low, high, confidence};
  }
  judgement.test = testRanks(costs[1], costs[0]);
  judgement.chanceOfA = judgement.test.shareOfPairs;
  judgement.isIdentical = std::ranges::equal(costs[0], costs[1], [](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b));
  });
  return judgement;
}

/// By the thresholds of Vargha and Delaney.
std::string_view sizeOfEffect(double chance) {
  const double larger = std::max(chance, 1 - chance);
  return larger >= 0.71   ? "large"
         : larger >= 0.64 ? "medium"
         : larger >= 0.56 ? "small"
                          : "negligible";
}

std::string formatRange(const Cell &cell, auto count) {
  const auto [least, most] = std::ranges::minmax(cell.runs | std::views::transform(count));
  return least == most ? std::to_string(least) : fmt::format("{} to {}", least, most);
}

std::string formatNumber(double value) {
  return std::isnan(value) ? "nan" : fmt::format("{:.6g}", value);
}

std::string wordVerdict(const Results &results, const Judgement &judgement) {
  constexpr size_t fewestToTell = 4;
  const size_t runs = results.runs;
  if (judgement.isIdentical)
    return "Identical: both reach the same value on every seed.";
  if (judgement.verdict() == "no_evidence")
    return fmt::format("No evidence of a difference: {}.",
                       runs < fewestToTell ? fmt::format("{} runs are too few to show any", runs)
                                           : "other random numbers alone could give this");
  const size_t winner = judgement.chanceOfA > 0.5 ? 0 : 1;
  return printable(fmt::format("{} ({}) is better.", letters[winner], results.cells[winner].label));
}

std::string judgementAsText(const Results &results, const Judgement &judgement) {
  const Cell &a = results.cells[0], &b = results.cells[1];
  std::string text =
      fmt::format("{} after {}, on {} seeds from {}; {} is better\n\n",
                  a.track == b.track ? a.track : a.track + " and " + b.track,
                  a.budget ? countOf(*a.budget, "evaluation") : "equal generations", results.runs,
                  results.firstSeed, results.isLargerBetter ? "larger" : "smaller");
  std::vector<std::vector<std::string>> rows{
      {"", "", "median",
       fmt::format("{:.0f}% interval", std::floor(100 * judgement.medians[0].confidence)),
       "evaluations", "generations"}};
  std::string notes;
  for (size_t side : {0, 1}) {
    const Cell &cell = results.cells[side];
    const MedianEstimate &estimate = judgement.medians[side];
    rows.push_back({letters[side], cell.label, formatNumber(estimate.median),
                    formatNumber(estimate.low) + " to " + formatNumber(estimate.high),
                    formatRange(cell, &Outcome::evaluations),
                    formatRange(cell, &Outcome::generations)});
    if (size_t failed =
            std::ranges::count_if(cell.values(), [](double value) { return std::isnan(value); }))
      notes += fmt::format("{} ended in NaN in {}, which rank last.\n", letters[side],
                           countOf(failed, "run"));
  }
  return fmt::format("{}{}\n{}Rank test (Mann-Whitney): p = {:.2g}\nA run of A beats a run of B in "
                     "{:.0f}% of pairs (A12 = {:.2f}, {})\n\n{}\n",
                     text, formatTable(rows), notes, judgement.test.p, 100 * judgement.chanceOfA,
                     judgement.chanceOfA, sizeOfEffect(judgement.chanceOfA),
                     wordVerdict(results, judgement));
}

Json cellJson(const Cell &cell, const MedianEstimate &estimate) {
  return {{"label", cell.label},
          {"track", cell.track},
          {"median", estimate.median},
          {"interval", {estimate.low, estimate.high}},
          {"values", cell.values()},
          {"evaluations", arrayOf(cell.runs, std::mem_fn(&Outcome::evaluations))},
          {"generations", arrayOf(cell.runs, std::mem_fn(&Outcome::generations))}};
}

std::string judgementAsJson(const Results &results, const Judgement &judgement) {
  return printJson({{"verdict", judgement.verdict()},
                    {"runs", results.runs},
                    {"seed", results.firstSeed},
                    {"evaluations", orNull(results.cells[0].budget)},
                    {"larger_is_better", results.isLargerBetter},
                    {"p_value", judgement.test.p},
                    {"u", judgement.test.u},
                    {"a12", judgement.chanceOfA},
                    {"confidence", judgement.medians[0].confidence},
                    {"a", cellJson(results.cells[0], judgement.medians[0])},
                    {"b", cellJson(results.cells[1], judgement.medians[1])}});
}

} // namespace

std::string describePair(const Results &results, bool asJson) {
  return (asJson ? judgementAsJson : judgementAsText)(results, judge(results));
}

} // namespace evoc::compare
