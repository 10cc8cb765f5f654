#include "tools/plot/Voronoi.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace evoc::plot {

/// Keeps the part of a convex polygon that is at least as near to `own` as to `other`.
static void clipAgainst(std::vector<Point> &polygon, Point own, Point other) {
  auto excess = [&](Point at) { return (at - (own + other) * 0.5).dot(other - own); };
  if (std::ranges::none_of(polygon, [&](Point corner) { return excess(corner) > 0; }))
    return;
  std::vector<Point> kept;
  Point from = polygon.back();
  for (Point to : polygon) {
    if (excess(from) * excess(to) < 0)
      kept.push_back(from + (to - from) * (excess(from) / (excess(from) - excess(to))));
    if (excess(to) <= 0)
      kept.push_back(to);
    from = to;
  }
  polygon = std::move(kept);
}

std::vector<std::vector<Point>> voronoiCellsOf(std::span<const Point> sites) {
  const auto side = static_cast<int>(std::sqrt(sites.size())) + 1;
  auto binOf = [&](double share) {
    return std::clamp(static_cast<int>(share * side), 0, side - 1);
  };
  std::vector<std::vector<Point>> bins(side * side), cells;
  for (Point site : sites)
    bins[binOf(site.y) * side + binOf(site.x)].push_back(site);
  for (Point site : sites) {
    std::vector<Point> cell{{0, 0}, {1, 0}, {1, 1}, {0, 1}};
    // A point cuts the cell only if it is less than twice as far as some corner.
    auto isWithinReach = [&](double distance) {
      return std::ranges::any_of(cell, [&](Point corner) {
        return 4 * (corner - site).dot(corner - site) > distance * distance;
      });
    };
    const int column = binOf(site.x), row = binOf(site.y);
    for (int ring = 0; ring < side && isWithinReach(std::max(ring - 1.0, 0.0) / side); ++ring)
      for (int y = std::max(row - ring, 0); y <= std::min(row + ring, side - 1); ++y)
        for (int x = column - ring; x <= column + ring;
             x += std::abs(y - row) == ring ? 1 : 2 * ring)
          for (Point other : x >= 0 && x < side ? bins[y * side + x] : std::span<const Point>())
            clipAgainst(cell, site, other);
    cells.push_back(std::move(cell));
  }
  return cells;
}

} // namespace evoc::plot
