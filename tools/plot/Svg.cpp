// The look of lines, markers and text.
#include "tools/plot/Svg.h"

#include "runtime/support/PlainText.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

namespace evoc::plot {
namespace {

std::string number(double value) {
  // Adding 0 turns -0 into 0.
  return fmt::format("{}", std::round(value * 100) / 100 + 0.0);
}

std::string markerElement(const std::string &id, Marker marker, double radius) {
  // A white rim sets a marker off from those behind it, but would bleach a crowd of small ones.
  const std::string common =
      fmt::format(R"(id="{}" stroke="#fff" stroke-width="{}")", id, number(radius < 3 ? 0 : 0.35));
  if (marker == Marker::Circle)
    return fmt::format("<circle {} r=\"{}\"/>\n", common, number(radius));
  const bool hasThreeCorners = marker == Marker::Triangle || marker == Marker::Wedge;
  const int corners = hasThreeCorners ? 3 : 4;
  const double turn = marker == Marker::Square || marker == Marker::Wedge ? 0.5 : 0;
  std::vector<Point> points;
  for (int i = 0; i < corners; ++i) {
    const double angle = 2 * std::numbers::pi * (i + turn) / corners;
    points.push_back(Point{std::sin(angle), -std::cos(angle)} * radius *
                     (hasThreeCorners ? 1.45 : 1.25));
  }
  return fmt::format("<path {} d=\"{}\"/>\n", common, pathThrough(points, /*isClosed=*/true));
}

} // namespace

Style styleOf(size_t index) {
  // Okabe and Ito's colours, without the yellow, which is too faint on white.
  constexpr std::string_view colors[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                         "#e69f00", "#56b4e9", "#000000"};
  constexpr std::string_view dashes[] = {"", "6 3", "1.5 2", "7 2 1.5 2", "11 3", "3 3"};
  constexpr size_t markers = 5;
  return {colors[index % std::size(colors)], dashes[index % std::size(dashes)],
          static_cast<Marker>(index % markers)};
}

std::string paler(std::string_view color, double share) {
  std::string mixed = "#";
  for (size_t start : {1, 3, 5}) {
    const int level = std::stoi(std::string(color.substr(start, 2)), nullptr, 16);
    mixed += fmt::format("{:02x}", std::lround(std::lerp(level, 255, share)));
  }
  return mixed;
}

std::string pathThrough(std::span<const Point> points, bool isClosed) {
  std::string data;
  for (Point point : points)
    data += fmt::format("{}{},{}", data.empty() ? 'M' : 'L', number(point.x), number(point.y));
  return isClosed ? data + 'Z' : data;
}

std::string pathBetween(Point from, Point to) { return pathThrough(std::vector{from, to}); }

std::string pathAround(const Rect &rect) {
  const auto [left, top, right, bottom] = rect;
  const Point corners[] = {{left, top}, {right, top}, {right, bottom}, {left, bottom}};
  return pathThrough(corners, /*isClosed=*/true);
}

Svg::Svg(double width, double height, std::string_view title) {
  head = fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" )"
      R"(width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="Helvetica, Arial, 'Liberation Sans', sans-serif" font-size="{2}">
)",
      number(width), number(height), number(fontSize));
  if (!title.empty())
    head += fmt::format("<title>{}</title>\n", escapeMarkup(title));
  path("paper", pathAround({0, 0, width, height}), R"(fill="#fff")");
}

void Svg::beginGroup(std::string_view className, std::string_view attributes) {
  body +=
      fmt::format("<g class=\"{}\"{}{}>\n", className, attributes.empty() ? "" : " ", attributes);
}

void Svg::endGroup() { body += "</g>\n"; }

void Svg::path(std::string_view className, std::string_view data, std::string_view attributes) {
  if (!data.empty())
    body += fmt::format("<path class=\"{}\" {} d=\"{}\"/>\n", className, attributes, data);
}

void Svg::gridLines(std::string_view data) {
  path("grid", data, R"(fill="none" stroke="#dedede" stroke-width="0.6")");
}

void Svg::axisLines(std::string_view className, std::string_view data) {
  path(className, data, R"(fill="none" stroke="#222" stroke-width="0.8")");
}

void Svg::curve(std::string_view data, const Style &style) {
  std::string attributes = fmt::format(
      R"(fill="none" stroke="{}" stroke-width="1.6" stroke-linejoin="round")", style.color);
  if (!style.dashes.empty())
    attributes += fmt::format(R"( stroke-dasharray="{}")", style.dashes);
  path("curve", data, attributes);
}

void Svg::band(std::string_view data, const Style &style) {
  path("band", data, fmt::format(R"(fill="{}" fill-opacity="0.2")", style.color));
}

void Svg::marker(Point at, const Style &style, double radius) {
  const std::string id =
      fmt::format("m{}-{}", static_cast<int>(style.marker), std::lround(radius * 10));
  definitions.insert(markerElement(id, style.marker, radius));
  body += fmt::format("<use xlink:href=\"#{}\" x=\"{}\" y=\"{}\" fill=\"{}\"/>\n", id, number(at.x),
                      number(at.y), style.color);
}

void Svg::text(Point at, const Label &label, Anchor anchor, double degrees) {
  // Not every converter honours dominant-baseline or baseline-shift, so both are done by hand.
  body += fmt::format(R"(<text x="{}" y="{}")", number(at.x), number(at.y + 0.35 * fontSize));
  if (anchor != Anchor::Start)
    body += fmt::format(R"( text-anchor="{}")", anchor == Anchor::End ? "end" : "middle");
  if (degrees != 0)
    body +=
        fmt::format(" transform=\"rotate({} {} {})\"", number(degrees), number(at.x), number(at.y));
  body += '>' + escapeMarkup(label.text);
  if (!label.exponent.empty())
    body += fmt::format(R"(<tspan dy="{}" font-size="{}">{}</tspan>)", number(-0.4 * fontSize),
                        number(superscriptRatio * fontSize), escapeMarkup(label.exponent));
  body += "</text>\n";
}

void Svg::paragraph(Point center, std::span<const std::string> lines, double degrees) {
  const double angle = degrees * std::numbers::pi / 180;
  const Point down = Point{-std::sin(angle), std::cos(angle)} * lineHeight;
  for (size_t i = 0; i < lines.size(); ++i)
    text(center + down * (i - (lines.size() - 1) / 2.0), {lines[i]}, Anchor::Middle, degrees);
}

std::string Svg::finish() const {
  std::string document = head + "<defs>\n";
  for (const std::string &definition : definitions)
    document += definition;
  return document + "</defs>\n" + body + "</svg>\n";
}

} // namespace evoc::plot
