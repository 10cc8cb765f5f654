// Reads the files, decides what kind of figure they make, and writes it.
#include "tools/plot/PlotCommand.h"

#include "runtime/inputs/Names.h"
#include "runtime/support/Files.h"
#include "tools/common/Report.h"
#include "tools/plot/Curves.h"
#include "tools/plot/Fronts.h"
#include "tools/plot/HeatMap.h"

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

Expected<std::string> drawSeries(const PlotOptions &options, Warnings &warnings) {
  std::vector<Source> sources;
  for (const std::string &file : options.files) {
    Expected<std::vector<Source>> own = readSources(file, options.tracks, warnings);
    EVOC_TRY(own);
    std::ranges::move(*own, std::back_inserter(sources));
  }
  Expected<std::vector<Series>> series = groupSources(std::move(sources), warnings);
  EVOC_TRY(series);
  EVOC_TRY(labelSeries(*series, options.labels));
  return showsFronts(*series, options) ? drawFronts(*series, options, warnings)
                                       : drawCurves(*series, options, warnings);
}

Expected<void> writeFigure(const PlotOptions &options, Warnings &warnings) {
  EVOC_TRY(checkOutput(options));
  Expected<std::string> svg =
      options.archive ? drawArchive(options) : drawSeries(options, warnings);
  EVOC_TRY(svg);
  return replaceFile(options.output, *svg);
}

} // namespace

int plotCommand(const PlotOptions &options) {
  Warnings warnings;
  const Expected<void> written = writeFigure(options, warnings);
  for (const std::string &warning : warnings)
    reportWarning(warning);
  return written ? exitSuccess : reportError(written.error());
}

} // namespace evoc
