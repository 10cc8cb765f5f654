// The statistics of a table of results.
#ifndef EVOC_TOOLS_EVOC_COMPARE_STANDINGS_H
#define EVOC_TOOLS_EVOC_COMPARE_STANDINGS_H

#include "runtime/support/Error.h"
#include "tools/evoc/compare/Results.h"
#include "tools/evoc/compare/Statistics.h"

namespace evoc::compare {

struct Standing {
  double median = 0, interquartileRange = 0;
  bool isBest = false;
  /// Against the baseline: as it is, and adjusted within its row.
  double p = 1, adjustedP = 1;
  /// '+', '=' or '-'; and 0 for the baseline.
  char mark = 0;
};

struct Standings {
  size_t baseline = 0;
  /// By problem, and then by algorithm.
  std::vector<std::vector<Standing>> rows;
  /// Of the medians.
  FriedmanTest friedman;

  /// How many of an algorithm's marks are that one.
  size_t countMarks(size_t algorithm, char mark) const;
};

/// `baseline` is an algorithm's name, or empty for the first.
Expected<Standings> rankResults(const Results &results, const std::string &baseline);
Expected<size_t> findBaseline(const Results &results, const std::string &baseline);

} // namespace evoc::compare

#endif
