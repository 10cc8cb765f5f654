// Draws the non-dominated rows of each run or set as markers, the farthest first.
#include "tools/plot/Fronts.h"

#include "runtime/run/FinalFront.h"
#include "tools/plot/Box.h"
#include "tools/plot/Frame.h"
#include "tools/plot/Selection.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace evoc::plot {
namespace {

constexpr double flatAreaHeight = 330, boxAreaHeight = 390;

/// With two objectives, the third is 0.
using Objectives = std::array<double, 3>;

struct Front {
  LegendEntry entry;
  std::vector<Objectives> points;
  /// A table beside recordings, such as the true front. It is drawn small, and beneath them.
  bool isReference = false;
};

struct Dot {
  const Front *front;
  Point at;
  double nearness = 0;
};

bool isTable(const Selection &selection) {
  return selection.series->runs.front().kind == Source::Kind::Table;
}

/// The finite rows that no other finite row dominates, in order.
std::vector<Objectives> nonDominated(std::span<const double> values, int64_t columns) {
  auto rowAt = [&](int64_t row) { return values.subspan(row * columns, columns); };
  const int64_t rows = std::ssize(values) / columns;
  std::vector<int64_t> finite;
  for (int64_t row = 0; row < rows; ++row)
    if (std::ranges::all_of(rowAt(row), [](double value) { return std::isfinite(value); }))
      finite.push_back(row);
  const std::span bytes = std::as_bytes(values);
  const Tensor table{{ElementType::F64, {rows, columns}}, {bytes.begin(), bytes.end()}};
  std::vector<Objectives> points;
  for (int64_t row : keepNonDominated(table, std::move(finite)))
    std::ranges::copy(rowAt(row), points.emplace_back().begin());
  return points;
}

Front collect(const Selection &selection, Warnings &warnings) {
  const std::vector<Source> &runs = selection.series->runs;
  const std::vector<int64_t> &shape = selection.track().type.shape;
  Front front{{selection.label}};
  for (const Source &run : runs) {
    std::span<const double> rest = run.tracks[selection.position].values;
    int64_t kept = 0, drawn = 0;
    for (int64_t rows : run.setSizes.empty() ? std::vector{shape[0]} : run.setSizes) {
      std::vector<Objectives> points = nonDominated(rest.first(rows * shape[1]), shape[1]);
      rest = rest.subspan(rows * shape[1]);
      kept += std::ssize(points);
      points.erase(std::ranges::unique(points).begin(), points.end());
      drawn += std::ssize(points);
      front.points.insert(front.points.end(), points.begin(), points.end());
    }
    // A population is expected to hold dominated rows, and a table is not.
    if (drawn == 0)
      warnings.push_back(fmt::format("'{}' has no finite row to draw", run.name));
    else if (isTable(selection) && kept < shape[0])
      warnings.push_back(fmt::format("'{}' has rows that are dominated or not finite; {} of {} are "
                                     "drawn",
                                     run.name, drawn, shape[0]));
  }
  if (runs.size() > 1)
    front.entry.label += fmt::format(" ({} runs)", runs.size());
  else if (runs[0].setSizes.size() > 1)
    front.entry.label += fmt::format(" ({} sets)", runs[0].setSizes.size());
  return front;
}

std::vector<Front> collectAll(const std::vector<Selection> &selections, Warnings &warnings) {
  constexpr Style firstReference{"#777777"};
  const bool hasRecording = !std::ranges::all_of(selections, isTable);
  std::vector<Front> fronts;
  size_t styles = 0;
  for (const Selection &selection : selections) {
    Front front = collect(selection, warnings);
    front.isReference = hasRecording && isTable(selection);
    const bool isGrey = front.isReference && std::ranges::none_of(fronts, &Front::isReference);
    front.entry.style = isGrey ? firstReference : styleOf(styles++);
    const size_t count = front.points.size();
    front.entry.markerRadius = count <= 200 ? 3.2 : count <= 1000 ? 2.4 : 1.6;
    if (front.isReference)
      front.entry.markerRadius = count <= 50 ? 1.9 : 1.1;
    fronts.push_back(std::move(front));
  }
  return fronts;
}

Expected<std::vector<Axis>> axesOf(const std::vector<Front> &fronts, int objectives,
                                   const PlotOptions &options, Warnings &warnings) {
  const bool isLog = options.spacing == PlotOptions::Spacing::Log;
  std::vector<Axis> axes;
  for (int i = 0; i < objectives; ++i) {
    Extent extent;
    for (const Front &front : fronts)
      for (const Objectives &point : front.points)
        extent.add(point[i]);
    if (extent.isEmpty())
      return badInput("there is nothing to draw: no row is finite");
    if (isLog && extent.most <= 0)
      return badInput("--scale log needs positive values, and objective {} has none", i + 1);
    if (isLog && extent.least < 0)
      warnings.push_back(
          fmt::format("values of objective {} down to {:g} are drawn at ≤ 0", i + 1, extent.least));
    axes.push_back({isLog ? Axis::Kind::Log : Axis::Kind::Linear, extent,
                    options.axisLabels[i].value_or(fmt::format("Objective {}", i + 1))});
  }
  return axes;
}

/// Far markers are paler. Of a large front, only the nearest marker in each small square is drawn.
void drawDots(Svg &svg, std::vector<Dot> dots) {
  constexpr size_t largeFront = 2000;
  constexpr double mostFading = 0.55;
  std::ranges::stable_sort(
      dots, {}, [](const Dot &dot) { return std::pair(!dot.front->isReference, dot.nearness); });
  std::set<std::tuple<const Front *, long, long>> taken;
  std::vector<bool> isHidden(dots.size());
  for (size_t i = dots.size(); i-- > 0;)
    if (const Front *front = dots[i].front; front->points.size() > largeFront) {
      const Point square = dots[i].at * (1 / front->entry.markerRadius);
      isHidden[i] = !taken.emplace(front, std::lround(square.x), std::lround(square.y)).second;
    }
  svg.beginGroup("data");
  const auto [farthest, nearest] = std::ranges::minmax(dots, {}, &Dot::nearness);
  const double depth = std::max(nearest.nearness - farthest.nearness, 0.5);
  for (size_t i = 0; i < dots.size(); ++i) {
    const LegendEntry &entry = dots[i].front->entry;
    const double distance = (nearest.nearness - dots[i].nearness) / depth;
    const std::string color = paler(entry.style.color, mostFading * distance);
    if (!isHidden[i])
      svg.marker(dots[i].at, {color, "", entry.style.marker}, entry.markerRadius);
  }
  svg.endGroup();
}

Expected<std::vector<Dot>> drawAxesAndPlace(Page &page, const std::vector<Front> &fronts,
                                            const std::vector<Axis> &axes, PlotOptions::View view) {
  std::vector<Dot> dots;
  if (axes.size() == 2) {
    Expected<Frame> frame = drawFrame(page, axes[0], axes[1]);
    EVOC_TRY(frame);
    for (const Front &front : fronts)
      for (const Objectives &point : front.points)
        dots.push_back({&front, frame->place(point[0], point[1])});
    return dots;
  }
  Expected<Box> box = drawBox(page, axes, view);
  EVOC_TRY(box);
  for (const Front &front : fronts)
    for (const Objectives &point : front.points) {
      const Vector fractions = box->fractionsOf(point);
      dots.push_back({&front, box->camera.project(fractions), box->camera.nearness(fractions)});
    }
  return dots;
}

} // namespace

Expected<std::string> drawFronts(const std::vector<Series> &series, const PlotOptions &options,
                                 Warnings &warnings) {
  Expected<std::vector<Selection>> selections = selectTracks(series, Shape::Front, options.fronts);
  EVOC_TRY(selections);
  const int objectives = static_cast<int>(selections->front().track().type.shape[1]);
  for (const Selection &selection : *selections)
    if (const int64_t other = selection.track().type.shape[1]; other != objectives)
      return badInput("'{}' has {} objectives, and '{}' has {}", selections->front().label,
                      objectives, selection.label, other);
  if (options.progress)
    return badInput("--x is for curves, and these are fronts");
  if (objectives == 2 && (options.view || options.axisLabels[2]))
    return badInput("{} is for 3-D fronts, and these have 2 objectives",
                    options.view ? "--view" : "--z-label");

  const std::vector<Front> fronts = collectAll(*selections, warnings);
  Expected<std::vector<Axis>> axes = axesOf(fronts, objectives, options, warnings);
  EVOC_TRY(axes);
  Legend legend;
  for (const Front &front : fronts) {
    legend.entries.push_back(front.entry);
    legend.entries.back().markerRadius = front.isReference ? 1.9 : 3.2;
  }
  Page page = beginPage(options, legend, objectives == 2 ? flatAreaHeight : boxAreaHeight);
  Expected<std::vector<Dot>> dots =
      drawAxesAndPlace(page, fronts, *axes, options.view.value_or(PlotOptions::View()));
  EVOC_TRY(dots);
  drawDots(page.svg, std::move(*dots));
  return page.svg.finish();
}

} // namespace evoc::plot
