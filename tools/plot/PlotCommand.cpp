// Reads the files, decides between curves and fronts, and writes the figure.
#include "tools/plot/PlotCommand.h"

#include "runtime/inputs/Names.h"
#include "runtime/support/Files.h"
#include "tools/common/Report.h"
#include "tools/plot/Curves.h"
#include "tools/plot/Fronts.h"

#include <algorithm>
#include <filesystem>

namespace evoc {
namespace {

using namespace plot;

Expected<void> checkOutput(const PlotOptions &options) {
  const std::string &output = options.output;
  for (const std::string &file : options.files)
    if (!checkDistinctFiles({pathOf(file)}, {output}))
      return badInput("the output '{}' would overwrite the input '{}'", output, pathOf(file));
  // This also saves the first recording of `-o *.jsonl`.
  const std::string extension = std::filesystem::path(output).extension();
  if (!extension.empty() && !inputs::equalIgnoringCase(extension, ".svg"))
    return badInput("evoc plot writes only SVG, so the output '{}' should end in .svg", output);
  return checkReplaceable(output);
}

bool showsFronts(const std::vector<Series> &series, const PlotOptions &options) {
  if (!options.tracks.empty() || !options.fronts.empty())
    return !options.fronts.empty();
  return std::ranges::any_of(series, [](const Series &one) {
    const std::vector<Track> &tracks = one.runs.front().tracks;
    return std::ranges::any_of(tracks, &Track::isFront) &&
           std::ranges::none_of(tracks, &Track::isCurve);
  });
}

Expected<void> writeFigure(const PlotOptions &options, Warnings &warnings) {
  EVOC_TRY(checkOutput(options));
  std::vector<Source> sources;
  for (const std::string &file : options.files) {
    Expected<Source> source = readSource(file, options.tracks, warnings);
    EVOC_TRY(source);
    sources.push_back(std::move(*source));
  }
  Expected<std::vector<Series>> series = groupSources(std::move(sources), warnings);
  EVOC_TRY(series);
  EVOC_TRY(labelSeries(*series, options.labels));
  Expected<std::string> svg = showsFronts(*series, options)
                                  ? drawFronts(*series, options, warnings)
                                  : drawCurves(*series, options, warnings);
  EVOC_TRY(svg);
  return replaceFile(options.output, *svg);
}

} // namespace

int plotCommand(const PlotOptions &options) {
  Warnings warnings;
  const Expected<void> written = writeFigure(options, warnings);
  for (const std::string &warning : warnings)
    std::fputs(fmt::format("warning: {}\n", warning).c_str(), stderr);
  return written ? exitSuccess : reportError(written.error());
}

} // namespace evoc
