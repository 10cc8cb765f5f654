// Groups the runs that differ only in their seed, and names the groups.
#ifndef EVOC_TOOLS_PLOT_SERIES_H
#define EVOC_TOOLS_PLOT_SERIES_H

#include "tools/plot/Source.h"

namespace evoc::plot {

struct Series {
  /// Of distinct seeds, with the same tracks. A table, or the trace of one run, is alone.
  std::vector<Source> runs;
  std::string label;
  bool isLabelGiven = false;
};

/// In the order of their first files.
Expected<std::vector<Series>> groupSources(std::vector<Source> sources, Warnings &warnings);

/// The first series take the labels that are `given`. The others are named by what sets them apart.
Expected<void> labelSeries(std::vector<Series> &series, const std::vector<std::string> &given);

} // namespace evoc::plot

#endif
