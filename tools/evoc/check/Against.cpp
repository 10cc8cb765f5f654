// Replays a recorded run, and records it again for --update.
#include "runtime/run/Request.h"
#include "runtime/support/Files.h"
#include "runtime/support/PlainText.h"
#include "tools/evoc/Loading.h"
#include "tools/evoc/check/Trajectories.h"

#include <filesystem>

namespace evoc {
namespace {

namespace fs = std::filesystem;

/// Nothing if --update is to make the file. What is no recording is never replaced.
Expected<std::optional<Recording>> readStored(const CommandOptions &options,
                                              const std::string &path) {
  if (!options.check.update)
    return readWholeRecording(path);
  if (isWrittenDirectly(path))
    return badInput("--update replaces the recording, so '{}' must be an ordinary file", path);
  EVOC_TRY(checkReplaceable(path));
  if (std::error_code ignored; !fs::exists(path, ignored) || fs::is_empty(path, ignored))
    return std::nullopt;
  Expected<Recording> recording = readRecording(path);
  EVOC_TRY(recording);
  if (!isWhole(*recording) && !options.run.budget.generations)
    return badInput("'{}' does not say how long its run was meant to be; give -g", path);
  return recording;
}

/// As it was named when the run was recorded, from here or from a folder above the recording.
Expected<std::string> findProgram(const std::optional<Recording> &stored, const std::string &path) {
  if (!stored)
    return badInput("'{}' is not recorded yet, so name its program", path);
  const std::string &named = stored->settings.sourcePath;
  std::error_code ignored;
  if (fs::exists(named, ignored))
    return named;
  for (fs::path folder = fs::absolute(path, ignored); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (fs::exists(folder / named, ignored))
      return fs::proximate(folder / named, ignored).string();
  }
  return badInput("'{}' records {}, which is not here; name the program", path, printable(named));
}

/// A run that `stop when` ended may no longer stop there.
uint32_t lengthOf(const Recording &recording, bool isUpdate) {
  const uint32_t last = recording.records.back().generation;
  return isUpdate ? recording.end->generationLimit.value_or(last) : last;
}

/// As if the run had been given -g.
void shorten(Recording &recording, uint32_t generations) {
  if (generations >= recording.records.back().generation ||
      generations < recording.records.front().generation)
    return;
  recording.records.resize(generations - recording.records.front().generation + 1);
  recording.end->stoppedBy = nameOf(StopReason::Generations);
}

/// `take` says whether it wants more generations.
Expected<StopReason> replay(Executor &executor, const RunRequest &request, uint32_t generations,
                            const std::function<bool(const Record &)> &take) {
  constexpr uint32_t longestBatch = 256;
  bool wantsMore = true;
  Stepper stepper(executor, request.seed, request.params,
                  [&](const Record &record) { wantsMore = take(record); });
  executor.setInstruments({.hashesStates = true});
  EVOC_TRY(stepper.start());
  while (!stepper.hasStopped() && stepper.last().generation < generations && wantsMore) {
    const uint32_t reached = stepper.last().generation;
    EVOC_TRY(stepper.advance(std::min({reached + 1, longestBatch, generations - reached})));
  }
  return stepper.hasStopped() ? StopReason::Stop : StopReason::Generations;
}

class Playback {
public:
  Playback(const CommandOptions &options, const std::string &path, std::optional<Recording> stored)
      : options(options), path(path), stored(std::move(stored)) {}

  Expected<Finding> run() {
    const bool isUpdate = options.check.update;
    Expected<Runnable> runnable = makeRunnable(options, stored ? &stored->settings : nullptr);
    EVOC_TRY(runnable);
    Executor &executor = *runnable->executor;
    Expected<RunRequest> request = makeRequest(executor.program(), options.run);
    EVOC_TRY(request);
    settings = settingsOf(executor.program(), *request);
    printRecord = recordPrinterOf(settings);
    uint32_t generations = options.run.budget.generations.value_or(Budget::defaultGenerations);
    if (stored && isWhole(*stored)) {
      generations = options.run.budget.generations.value_or(lengthOf(*stored, isUpdate));
      if (!isUpdate && generations > lengthOf(*stored, false) && stored->end->stoppedBy != "stop")
        return badInput("'{}' ends at generation {}; to make it longer, add --update", path,
                        lengthOf(*stored, false));
      if (!isUpdate)
        shorten(*stored, generations);
      finder.emplace(*stored, settings);
    }

    Expected<StopReason> reason = replay(executor, *request, generations,
                                         [this](const Record &record) { return take(record); });
    // Where the trajectory had moved already, that is the news, and the fault only follows from it.
    if (!reason && (isUpdate || !finder->divergence()))
      return tl::unexpected(reason.error());
    if (!isUpdate && finder->comparedGenerations == 0)
      return badInput("'{}' begins at generation {}, which the run does not reach", path,
                      stored->records.front().generation);
    if (finder)
      finder->finish(nameOf(reason.value_or(StopReason::Error)));
    if (isUpdate)
      EVOC_TRY(write(*reason, generations));
    return describe(executor);
  }

private:
  bool take(const Record &record) {
    if (finder)
      finder->add(record);
    if (!options.check.update)
      return !finder->hasSeenEnough();
    lines += printRecord(record);
    ++lineCount;
    return true;
  }

  Expected<void> write(StopReason reason, uint32_t generations) {
    RecordingEnd end{lineCount, std::string(nameOf(reason))};
    if (reason == StopReason::Stop)
      end.generationLimit = generations;
    // What is the same stays as it is written, so that version control shows no change.
    if (finder && !finder->divergence() && !options.run.budget.generations)
      end = {lineCount, stored->end->stoppedBy, stored->end->generationLimit};
    if (stored && fs::path(stored->settings.sourcePath).filename() ==
                      fs::path(settings.sourcePath).filename())
      settings.sourcePath = stored->settings.sourcePath;
    return replaceFile(path, recordingHeader(settings) + lines + recordingEnd(end));
  }

  Finding describe(const Executor &executor) const {
    Finding finding{options.path,
                    printable(fmt::format("{}, seed {}, on {}, against {}:", options.path,
                                          settings.seed, executor.target(), path)) +
                        '\n',
                    {{"recording", path},
                     {"seed", settings.seed},
                     {"target", executor.target()},
                     {"updated", options.check.update}},
                    {{"against " + path}}};
    if (finder) {
      const TrajectoryReport report = describeTrajectories(
          *finder, findChanges(stored->settings, settings), {"recorded", "now"}, /*mayAdd=*/true);
      finding.text += report.text();
      finding.json.update(report.json);
      finding.differs = report.differs && !options.check.update;
      if (finding.differs)
        finding.cases.front() = {"against " + path, TestCase::Outcome::Failed,
                                 report.text().substr(2)};
    }
    if (options.check.update)
      finding.text += fmt::format("  recorded {}\n", countOf(lineCount, "generation"));
    else if (finding.differs)
      finding.text += "  If that is meant, record it again with --update.\n";
    return finding;
  }

  CommandOptions options;
  const std::string &path;
  std::optional<Recording> stored;
  Settings settings;
  /// Only if `stored` is whole.
  std::optional<DivergenceFinder> finder;
  /// Only for --update.
  RecordPrinter printRecord;
  std::string lines;
  uint64_t lineCount = 0;
};

} // namespace

Expected<Finding> checkAgainst(CommandOptions options, const std::string &recordingPath) {
  Expected<std::optional<Recording>> stored = readStored(options, recordingPath);
  EVOC_TRY(stored);
  if (options.path.empty()) {
    Expected<std::string> found = findProgram(*stored, recordingPath);
    EVOC_TRY(found);
    options.path = *found;
  }
  return Playback(options, recordingPath, std::move(*stored)).run();
}

} // namespace evoc
