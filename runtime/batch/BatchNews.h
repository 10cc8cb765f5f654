// What the ranks of a batch tell each other.
#ifndef EVOC_RUNTIME_BATCH_BATCHNEWS_H
#define EVOC_RUNTIME_BATCH_BATCHNEWS_H

#include "runtime/run/Run.h"

#include <array>

namespace evoc {

struct BatchRow {
  size_t run = 0;
  /// Its line of --table.
  std::string csv;
  Expected<RunResult> result;
  /// As BatchObserver asks for it: the evaluations, or with no budget of them the generation; and
  /// the track's value then.
  std::vector<std::array<double, 2>> curve;
};

/// What the runs of one rank have done since it last said.
struct BatchNews {
  std::vector<BatchRow> rows;
  /// Lines of the joint trace, each with its run.
  std::vector<std::pair<size_t, std::string>> lines;
  /// Whether a run has shown that it works; and whether all have ended.
  bool hasBegun = false, isDone = false;
};

std::string encodeNews(const BatchNews &news);
BatchNews decodeNews(const std::string &text);

} // namespace evoc

#endif
