// evoc diff.
#include "runtime/support/PlainText.h"
#include "tools/evoc/check/Trajectories.h"

namespace evoc {

static Expected<TrajectoryReport> diff(const std::array<std::string, 2> &paths) {
  Expected<Recording> first = readWholeRecording(paths[0]);
  EVOC_TRY(first);
  Expected<Recording> second = readWholeRecording(paths[1]);
  EVOC_TRY(second);
  DivergenceFinder finder(*first, second->settings);
  for (const Record &record : second->records)
    finder.add(record);
  if (finder.comparedGenerations == 0)
    return badInput("'{}' and '{}' have no generation in common", paths[0], paths[1]);
  finder.finish(second->end->stoppedBy);
  return describeTrajectories(finder, findChanges(first->settings, second->settings), paths,
                              /*mayAdd=*/false);
}

int diffCommand(const CommandOptions &options) {
  const std::array paths{options.check.recordings.at(0), options.check.recordings.at(1)};
  Expected<TrajectoryReport> report = diff(paths);
  if (!report)
    return reportError(report.error());
  Json json{{"same", !report->differs}};
  json.update(report->json);
  const int status =
      printResult(options.run.json ? printJson(json)
                                   : printable(fmt::format("{} and {}:", paths[0], paths[1])) +
                                         '\n' + report->text());
  return status == exitSuccess && report->differs ? exitDifference : status;
}

} // namespace evoc
