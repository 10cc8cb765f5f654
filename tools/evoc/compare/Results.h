// What `evoc compare` has found: some runs of each algorithm on each problem.
#ifndef EVOC_TOOLS_EVOC_COMPARE_RESULTS_H
#define EVOC_TOOLS_EVOC_COMPARE_RESULTS_H

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace evoc::compare {

/// At the last generation within the budget.
struct Outcome {
  uint64_t seed = 0;
  double value = 0;
  uint64_t evaluations = 0;
  uint32_t generations = 0;
  std::string stoppedBy;
  /// As in BatchRow.
  std::vector<std::array<double, 2>> curve;
};

/// One algorithm on one problem.
struct Cell {
  /// The program, and the options that set it apart from the other algorithms.
  std::string label;
  std::string track;
  /// The values of --sweep and --problem, by name.
  std::map<std::string, std::string> settings;
  /// Missing if no algorithm has an objective. They then run for equal generations.
  std::optional<uint64_t> budget;
  /// A hash of all but the seed that decides an outcome.
  std::string key;
  std::vector<Outcome> runs;

  std::vector<double> values() const {
    std::vector<double> all;
    for (const Outcome &run : runs)
      all.push_back(run.value);
    return all;
  }
};

struct Results {
  /// Short and distinct names. Without --problem, the one problem has an empty name.
  std::vector<std::string> algorithms, problems;
  /// A row for each problem.
  std::vector<Cell> cells;
  uint64_t firstSeed = 0;
  /// Of each cell; or 0 if they come from a table, which says no more than their values.
  uint32_t runs = 0;
  bool isLargerBetter = false;

  const Cell &at(size_t problem, size_t algorithm) const {
    return cells[problem * algorithms.size() + algorithm];
  }
};

} // namespace evoc::compare

#endif
