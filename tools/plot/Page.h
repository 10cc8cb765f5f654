// What surrounds a plot: the title above it and the legend below.
#ifndef EVOC_TOOLS_PLOT_PAGE_H
#define EVOC_TOOLS_PLOT_PAGE_H

#include "runtime/support/Error.h"
#include "tools/plot/PlotCommand.h"
#include "tools/plot/Svg.h"

namespace evoc::plot {

struct LegendEntry {
  std::string label;
  Style style;
  bool hasLine = false, hasBand = false;
  /// 0 for none.
  double markerRadius = 0;
};

struct Legend {
  std::vector<LegendEntry> entries;
  std::string note;
};

struct Page {
  Svg svg;
  /// What is left for the plot and its axes.
  Rect area;
};

/// Without --size, the page is as high as it must be to leave an area of `areaHeight`.
Page beginPage(const PlotOptions &options, const Legend &legend, double areaHeight);

/// The least width and height of a plot inside its axes, and the refusal of a smaller one.
constexpr double leastPlotPixels = 40;
tl::unexpected<Error> noRoom();

/// Of every axis, in pixels.
constexpr double tickLength = 4, labelGap = 7;

} // namespace evoc::plot

#endif
