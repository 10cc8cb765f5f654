#include "tools/plot/HeatMap.h"

#include "runtime/inputs/Input.h"
#include "runtime/support/PlainText.h"
#include "tools/plot/Frame.h"
#include "tools/plot/Voronoi.h"

#include <algorithm>

namespace evoc::plot {
namespace {

constexpr double mapHeight = 380, barWidth = 12, barGap = 14;

struct Archive {
  /// NaN in an empty cell.
  std::vector<double> fitness;
  /// The centroids if it has cells, and otherwise the elites' own behaviours.
  std::vector<Point> places;
  bool hasCells = false;
  Extent x, y;
};

/// Widens the centres' extent to that of their cells, as if those formed a grid.
void addOuterHalves(Extent &extent, std::vector<double> centres) {
  std::ranges::sort(centres);
  const auto distinct = std::ranges::unique(centres).begin() - centres.begin();
  const double half = distinct > 1 ? (extent.most - extent.least) / (2.0 * (distinct - 1)) : 0.5;
  extent.least -= half;
  extent.most += half;
}

Expected<Archive> readArchive(const std::string &file, const std::string &state) {
  Expected<std::vector<InputField>> fields =
      readRecordInput(fmt::format("{}:{}", file, state), "--archive", ElementType::F64);
  EVOC_TRY(fields);
  auto find = [&](std::string_view name) -> const Tensor * {
    const auto field = std::ranges::find(*fields, name, &InputField::path);
    return field == fields->end() ? nullptr : &field->value;
  };
  const Tensor *fitness = find("fitness"), *centroids = find("centroids");
  const Tensor *places = centroids ? centroids : find("behaviour"), *violation = find("violation");
  if (!fitness || !places || fitness->type.shape.size() != 1 || places->type.shape.size() != 2 ||
      places->type.shape[0] != fitness->type.shape[0])
    return badInput("'{}' in '{}' is no archive: it needs `fitness`, and `centroids` or "
                    "`behaviour`, each with a row for every cell",
                    state, file);
  if (places->type.shape[1] != 2)
    return badInput("'{}' has {}, and a heat map shows 2; to choose two, save a state such as "
                    "{{fitness: {}.fitness, behaviour: {}.behaviour[:, :2]}}",
                    state, countOf(places->type.shape[1], "behaviour"), state, state);

  Archive archive{.hasCells = centroids != nullptr};
  std::vector<double> xs, ys;
  for (int64_t cell = 0; cell < fitness->type.shape[0]; ++cell) {
    const Point place{places->numberAt(2 * cell), places->numberAt(2 * cell + 1)};
    const bool isFeasible = !violation || violation->type.shape != fitness->type.shape ||
                            violation->numberAt(cell) <= 0;
    const double score = isFeasible ? fitness->numberAt(cell) : NAN;
    if (!std::isfinite(place.x + place.y) || (!centroids && std::isnan(score)))
      continue;
    archive.fitness.push_back(score);
    archive.places.push_back(place);
    archive.x.add(xs.emplace_back(place.x));
    archive.y.add(ys.emplace_back(place.y));
  }
  if (std::ranges::none_of(archive.fitness, [](double score) { return std::isfinite(score); }))
    return badInput("there is nothing to draw: no cell of '{}' has a finite fitness", state);
  const Tensor *lower = find("lower"), *upper = find("upper");
  auto isRange = [](const Tensor *end) { return end && end->type.elementCount() == 2; };
  if (isRange(lower) && isRange(upper)) {
    for (const Tensor *end : {lower, upper}) {
      archive.x.add(end->numberAt(0));
      archive.y.add(end->numberAt(1));
    }
  } else if (centroids) {
    addOuterHalves(archive.x, xs);
    addOuterHalves(archive.y, ys);
  }
  if (centroids && (archive.x.least >= archive.x.most || archive.y.least >= archive.y.most))
    return badInput("the cells of '{}' cover no area", state);
  return archive;
}

/// Viridis, from yellow at 0 to purple at 1. It stays in order in greyscale.
std::string colorAt(double fraction) {
  constexpr int stops[][3] = {{253, 231, 37}, {173, 220, 48}, {94, 201, 98},
                              {40, 174, 128}, {33, 145, 140}, {44, 114, 142},
                              {59, 82, 139},  {71, 45, 123},  {68, 1, 84}};
  const double place = std::clamp(fraction, 0.0, 1.0) * (std::size(stops) - 1);
  const size_t below = std::min(static_cast<size_t>(place), std::size(stops) - 2);
  std::string color = "#";
  for (int channel = 0; channel < 3; ++channel)
    color += fmt::format(
        "{:02x}",
        std::lround(std::lerp(stops[below][channel], stops[below + 1][channel], place - below)));
  return color;
}

/// Its own rim closes the seams that viewers leave between neighbours.
void fillArea(Svg &svg, std::string_view className, std::string_view data, std::string_view color) {
  svg.path(className, data, fmt::format(R"(fill="{0}" stroke="{0}" stroke-width="0.4")", color));
}

void drawColorBar(Svg &svg, const Rect &bar, const Scale &scale) {
  constexpr int steps = 64;
  auto heightAt = [&](double fraction) { return bar.bottom - fraction * bar.height(); };
  svg.beginGroup("z-axis");
  for (int step = 0; step < steps; ++step)
    fillArea(svg, "shade",
             pathAround({bar.left, heightAt((step + 1.0) / steps), bar.right,
                         heightAt(static_cast<double>(step) / steps)}),
             colorAt((step + 0.5) / steps));
  std::string marks;
  for (const Tick &tick : scale.ticks()) {
    if (tick.label.text.empty())
      continue;
    const Point foot{bar.right, heightAt(tick.fraction)};
    marks += pathBetween(foot, foot + Point{tickLength, 0});
    svg.text(foot + Point{labelGap, 0}, tick.label, Svg::Anchor::Start);
  }
  svg.axisLines("ticks", marks);
  svg.endGroup();
}

void drawElites(Svg &svg, const Frame &frame, const Archive &archive, const Scale &shades) {
  auto colorOf = [&](double score) {
    return colorAt(std::isinf(score) ? score : shades.fractionOf(score));
  };
  svg.beginGroup("data");
  if (archive.hasCells) {
    // The library measures distances in shares of the range.
    const Point least{archive.x.least, archive.y.least};
    const Point span = Point{archive.x.most, archive.y.most} - least;
    std::vector<Point> sites;
    sites.reserve(archive.places.size());
    for (Point place : archive.places)
      sites.push_back({(place.x - least.x) / span.x, (place.y - least.y) / span.y});
    std::vector<std::vector<Point>> cells = voronoiCellsOf(sites);
    for (size_t i = 0; i < cells.size(); ++i) {
      for (Point &corner : cells[i])
        corner = frame.place(least.x + corner.x * span.x, least.y + corner.y * span.y);
      if (!std::isnan(archive.fitness[i]) && !cells[i].empty())
        fillArea(svg, "cell", pathThrough(cells[i], /*isClosed=*/true),
                 colorOf(archive.fitness[i]));
    }
  } else {
    std::vector<std::pair<double, Point>> elites;
    elites.reserve(archive.places.size());
    for (size_t i = 0; i < archive.places.size(); ++i)
      elites.emplace_back(archive.fitness[i], archive.places[i]);
    std::ranges::stable_sort(elites, std::greater(), [](const auto &elite) { return elite.first; });
    for (const auto &[score, place] : elites)
      svg.marker(frame.place(place.x, place.y), {colorOf(score)},
                 elites.size() <= 1000 ? 2.8 : 1.6);
  }
  svg.endGroup();
}

} // namespace

Expected<std::string> drawArchive(const PlotOptions &options) {
  if (options.files.size() != 1)
    return badInput("--archive draws one file, and {} are given", options.files.size());
  Expected<Archive> archive = readArchive(options.files.front(), *options.archive);
  EVOC_TRY(archive);
  Extent scores;
  for (const double score : archive->fitness)
    scores.add(score);
  const bool isLog = options.spacing == PlotOptions::Spacing::Log;
  if (isLog && scores.most <= 0)
    return badInput("--scale log needs positive values, and the fitness has none");

  const auto filled =
      std::ranges::count_if(archive->fitness, [](double score) { return !std::isnan(score); });
  const std::string count =
      archive->hasCells
          ? fmt::format("{} of {} filled", filled, countOf(std::ssize(archive->fitness), "cell"))
          : countOf(filled, "elite");
  const std::string label = options.labels.empty() ? *options.archive : options.labels.front();
  Page page = beginPage(options, {{{fmt::format("{} ({})", label, count)}}}, mapHeight);
  const Axis shades{isLog ? Axis::Kind::Log : Axis::Kind::Linear, scores};
  const Scale scale(shades, page.area.height() - 3 * lineHeight, /*isHorizontal=*/false);
  const std::vector<std::string> title =
      wrapText(options.axisLabels[2].value_or("Fitness"), page.area.height());
  const double titleWidth = title.size() * lineHeight, right = page.area.right;
  page.area.right -= barGap + barWidth + 2 * labelGap + scale.widestLabel() + titleWidth;
  Expected<Frame> frame = drawFrame(
      page, {Axis::Kind::Linear, archive->x, options.axisLabels[0].value_or("Behaviour 1")},
      {Axis::Kind::Linear, archive->y, options.axisLabels[1].value_or("Behaviour 2")});
  EVOC_TRY(frame);
  drawElites(page.svg, *frame, *archive, scale);
  const double left = page.area.right + barGap;
  drawColorBar(page.svg, {left, frame->rect.top, left + barWidth, frame->rect.bottom}, scale);
  page.svg.paragraph({right - titleWidth / 2, frame->rect.center().y}, title, -90);
  return page.svg.finish();
}

} // namespace evoc::plot
