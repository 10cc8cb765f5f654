// The options of evoc plot, apart from the rest because CLI11 is slow to compile.
#include "runtime/support/ParseNumber.h"
#include "tools/common/Arguments.h"
#include "tools/plot/PlotCommand.h"

#include <CLI/CLI.hpp>

#include <cmath>

namespace evoc {
namespace {

template <class T> std::optional<std::pair<T, T>> parsePair(std::string_view text, char separator) {
  const size_t middle = text.find(separator);
  if (middle == std::string_view::npos)
    return std::nullopt;
  std::optional<T> first = parseNumber<T>(text.substr(0, middle));
  std::optional<T> second = parseNumber<T>(text.substr(middle + 1));
  return first && second ? std::optional(std::pair(*first, *second)) : std::nullopt;
}

PlotOptions::Size parseSize(const std::string &text) {
  auto isSensible = [](int pixels) { return pixels >= 100 && pixels <= 10000; };
  auto size = parsePair<int>(text, 'x');
  if (!size || !isSensible(size->first) || !isSensible(size->second))
    throw CLI::ValidationError(fmt::format(
        "--size takes a width and a height from 100 to 10000, as in 480x360, not '{}'", text));
  return {size->first, size->second};
}

PlotOptions::View parseView(const std::string &text) {
  auto view = parsePair<double>(text, ',');
  if (view && std::abs(view->first) <= 360 && std::abs(view->second) <= 90)
    return {view->first, view->second};
  throw CLI::ValidationError(fmt::format("--view takes an azimuth from -360 to 360 and an "
                                         "elevation from -90 to 90, as in 45,25, not '{}'",
                                         text));
}

} // namespace

void addPlotOptions(CLI::App &command, PlotOptions &options) {
  using Progress = PlotOptions::Progress;
  using Spacing = PlotOptions::Spacing;
  auto addList = [&](const char *name, std::vector<std::string> &list, const char *placeholder,
                     const char *help) {
    // Read one by one, since CLI11 would split a value such as "[a, b]".
    return command
        .add_option_function<std::string>(
            name, [&list](const std::string &text) { list.push_back(text); }, help)
        ->trigger_on_parse()
        ->type_name(placeholder);
  };
  auto add = [&](const std::string &name, const char *placeholder, const std::string &help,
                 const std::function<void(const std::string &)> &store) {
    return command.add_option_function<std::string>(name, store, help)->type_name(placeholder);
  };

  command
      .add_option("FILE", options.files,
                  "Recordings, traces, or tables of 2 or 3 objectives as FILE[:KEY]")
      ->required()
      ->type_name("");
  addOutput(command, "-o,--output", options.output, "OUT.svg", "The figure")->required();
  CLI::Option *track =
      addList("--track", options.tracks, "NAME", "Draw this track as a curve (default: the best)");
  CLI::Option *front = addList("--front", options.fronts, "NAME",
                               "Draw the last value of this [n, 2] or [n, 3] track")
                           ->excludes(track);
  CLI::Option *progress =
      add("--x", "NAME", "generations (default) or evaluations", [&](const std::string &text) {
        if (text != "generations" && text != "evaluations")
          throw CLI::ValidationError(
              fmt::format("--x takes generations or evaluations, not '{}'", text));
        options.progress = text == "generations" ? Progress::Generations : Progress::Evaluations;
      });
  add("--scale", "NAME", "auto (default), linear or log", [&](const std::string &text) {
    if (text != "auto" && text != "linear" && text != "log")
      throw CLI::ValidationError(fmt::format("--scale takes auto, linear or log, not '{}'", text));
    options.spacing = text == "auto"  ? Spacing::Auto
                      : text == "log" ? Spacing::Log
                                      : Spacing::Linear;
  });
  addList("--label", options.labels, "TEXT", "The name of the next series in the legend");
  command.add_option("--title", options.title, "A title above the figure")->type_name("TEXT");
  for (int axis = 0; axis < 3; ++axis)
    add(fmt::format("--{}-label", "xyz"[axis]), "TEXT",
        fmt::format("The name of the {} axis", "xyz"[axis]),
        [&options, axis](const std::string &text) { options.axisLabels[axis] = text; });
  add("--size", "WxH", "In pixels (default: 480 wide, and as high as needed)",
      [&](const std::string &text) { options.size = parseSize(text); });
  CLI::Option *view = add("--view", "AZIMUTH,ELEVATION",
                          "Where a 3-D front is seen from, in degrees (default 45,25)",
                          [&](const std::string &text) { options.view = parseView(text); });
  add("--archive", "STATE", "Draw this archive of a saved .npz as a heat map, as in s.archive",
      [&](const std::string &text) { options.archive = text; })
      ->excludes(track, front, progress, view);
}

} // namespace evoc
