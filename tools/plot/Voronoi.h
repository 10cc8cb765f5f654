// Cuts the unit square into the parts that are nearest to each of some points.
#ifndef EVOC_TOOLS_PLOT_VORONOI_H
#define EVOC_TOOLS_PLOT_VORONOI_H

#include "tools/plot/Svg.h"

namespace evoc::plot {

/// The corners of each point's part, in order round it. Points that coincide share one.
std::vector<std::vector<Point>> voronoiCellsOf(std::span<const Point> sites);

} // namespace evoc::plot

#endif
