// Formats the state of a run.
#include "tools/common/RunText.h"

#include "runtime/support/Hash.h"
#include "runtime/support/PlainText.h"
#include "runtime/support/ValueText.h"
#include "tools/common/Profile.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace evoc {
namespace {

double generationsPerSecond(const RunStatus &status) {
  return status.seconds > 0 ? (status.generation - status.firstGeneration) / status.seconds : 0;
}

double candidatesPerSecond(const ProgramInfo &program, const RunStatus &status) {
  if (program.evaluationsOffsetBytes && status.seconds > 0)
    return static_cast<double>(status.evaluations - status.initialEvaluations) / status.seconds;
  return generationsPerSecond(status) * static_cast<double>(program.evaluationsPerGeneration);
}

std::string formatRate(double rate) {
  if (rate >= 999'500)
    return fmt::format("{:.1f} million", rate / 1e6);
  return rate >= 100 ? fmt::format("{:.0f}", rate) : fmt::format("{:.3g}", rate);
}

/// A scalar in full; of an array, the type and the first few elements.
std::string abbreviate(const Tensor &value) {
  constexpr int64_t mostShown = 6;
  const TensorType &type = value.type;
  std::string text = type.shape.empty() ? "" : type.toString() + ": ";
  for (int64_t i = 0; i < std::min(type.elementCount(), mostShown); ++i) {
    text += i > 0 ? ", " : "";
    appendElement(text, type.element, &value.data[i * sizeInBytes(type.element)]);
  }
  return type.elementCount() > mostShown ? text + ", ..." : text;
}

std::string explain(StopReason reason) {
  switch (reason) {
  case StopReason::Evaluations:
    return ", ended by --evaluations";
  case StopReason::Seconds:
    return ", ended by --seconds";
  case StopReason::Stop:
    return ", ended by `stop when`";
  case StopReason::Interrupt:
    return ", interrupted";
  case StopReason::Stalled:
    return fmt::format(", ended short of --evaluations: the last {} generations evaluated nothing",
                       Budget::mostIdleGenerations);
  case StopReason::Generations:
  case StopReason::Error:
    break;
  }
  return "";
}

std::string adviseResuming(const RunResult &result, const RunOptions &options) {
  if (result.stoppedBy != StopReason::Interrupt && result.stoppedBy != StopReason::Seconds)
    return "";
  return options.resumePath == options.outputs.checkpoint
             ? " (to go on, repeat the command)"
             : " (to go on, repeat the command and --resume this file)";
}

std::string describeFailures(const ExternTally &tally) {
  const uint64_t gaveNan =
      tally.failed - std::min(tally.failed, tally.crashed + tally.timedOut + tally.unreadable);
  std::vector<std::string> causes;
  for (auto [count, cause] : {std::pair(tally.crashed, "crashed"),
                              {tally.timedOut, "timed out"},
                              {tally.unreadable, "unreadable"},
                              {gaveNan, "gave NaN"}})
    if (count > 0)
      causes.push_back(fmt::format("{} {}", count, cause));
  return fmt::format("{}, {}", countOf(tally.rows, "row"),
                     causes.empty()
                         ? "none failed"
                         : fmt::format("{} failed ({})", tally.failed, fmt::join(causes, ", ")));
}

} // namespace

std::string formatDuration(double seconds) {
  if (seconds < 0.0009995)
    return fmt::format("{:.3g} µs", seconds * 1e6);
  if (seconds < 0.9995)
    return fmt::format("{:.3g} ms", seconds * 1000);
  if (seconds < 120)
    return fmt::format("{:.3g} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

Json externsJson(const RunResult &result) {
  return objectOf(result.externs, [](const ExternTally &tally) -> Json {
    return {{"rows", tally.rows},
            {"failed", tally.failed},
            {"crashed", tally.crashed},
            {"timed_out", tally.timedOut},
            {"unreadable", tally.unreadable}};
  });
}

std::string formatProgress(const ProgramInfo &program, const RunStatus &status, size_t columns,
                           bool useColor) {
  constexpr size_t barColumns = 16;
  const auto filled = static_cast<size_t>(status.fractionDone * barColumns);
  std::string line =
      fmt::format("[{:<{}}] {:3}% generation {}", std::string(filled, '='), barColumns,
                  static_cast<int>(100 * status.fractionDone), status.generation);
  if (status.fractionDone > 0) {
    double secondsLeft = status.seconds * (1 - status.fractionDone) / status.fractionDone;
    line += fmt::format(", {} left", formatDuration(std::ceil(secondsLeft)));
  }
  line.resize(std::min(line.size(), columns));
  auto isScalar = [](const Tensor &value) { return value.type.shape.empty(); };
  if (auto first = std::ranges::find_if(status.tracks, isScalar); first != status.tracks.end()) {
    std::string value = fmt::format(", {} {}", program.tracks[first - status.tracks.begin()].name,
                                    abbreviate(*first));
    // Half a number would mislead.
    if (line.size() + columnsOf(value) <= columns)
      line += value;
  }
  if (useColor && line.size() > barColumns)
    line.insert(1 + barColumns, "\033[0m").insert(1, "\033[32m");
  return line;
}

std::string formatSummary(const Executor &executor, const RunResult &result,
                          const RunOptions &options, const Preparation &preparation) {
  const ProgramInfo &program = executor.program();
  std::vector<std::vector<std::string>> rows;
  rows.push_back({"target", fmt::format("{} ({})", executor.target(), executor.device())});
  if (const std::optional<ScheduleChoice> schedule = executor.schedule();
      schedule && options.profile)
    rows.push_back({"schedule", fmt::format("{} ({})", schedule->text, schedule->source)});
  if (options.cluster)
    rows.push_back({"ranks", std::to_string(options.cluster->size())});
  if (preparation.compileSeconds > 0)
    rows.push_back({"compiled in", formatDuration(preparation.compileSeconds) +
                                       (preparation.wasInCache ? " (from the cache)" : "")});
  rows.push_back({"seed", std::to_string(options.seed.value_or(0))});
  if (preparation.resumed)
    rows.push_back({"resumed", fmt::format("{}, at generation {}", options.resumePath,
                                           result.firstGeneration)});
  rows.push_back({"generations", fmt::format("{} ({} evaluations){}", result.generation,
                                             result.evaluations, explain(result.stoppedBy))});
  for (const ExternTally &tally : result.externs)
    rows.push_back({"extern " + tally.name, describeFailures(tally)});
  if (result.generation > result.firstGeneration)
    rows.push_back({"ran in", fmt::format("{} ({} generations/s, {} candidates/s)",
                                          formatDuration(result.seconds),
                                          formatRate(generationsPerSecond(result)),
                                          formatRate(candidatesPerSecond(program, result)))});
  for (size_t i = 0; i < program.tracks.size(); ++i)
    rows.push_back({program.tracks[i].name, abbreviate(result.tracks[i])});
  rows.push_back({"state hash", formatHash(result.stateHash)});
  if (!options.outputs.checkpoint.empty())
    rows.push_back({"checkpoint", options.outputs.checkpoint + adviseResuming(result, options)});
  return formatTable(rows) + (options.profile ? formatProfile(executor, result, preparation) : "");
}

std::string formatJson(const Executor &executor, const RunResult &result, const RunOptions &options,
                       const Preparation &preparation) {
  const ProgramInfo &program = executor.program();
  Json json{{"generations", result.generation},
            {"evaluations", result.evaluations},
            {"seed", options.seed.value_or(0)},
            {"target", executor.target()},
            {"device", executor.device()},
            {"ranks", options.ranks()},
            {"stopped_by", nameOf(result.stoppedBy)},
            {"resumed_at", preparation.resumed ? Json(result.firstGeneration) : Json()},
            {"compile_seconds", preparation.compileSeconds},
            {"cached", preparation.wasInCache},
            {"run_seconds", result.seconds},
            {"generations_per_second", generationsPerSecond(result)},
            {"candidates_per_second", candidatesPerSecond(program, result)},
            {"numerics_version", numericsVersion},
            {"state_hash", formatHash(result.stateHash)},
            {"externs", externsJson(result)}};
  if (const std::optional<ScheduleChoice> schedule = executor.schedule())
    json.update({{"cuda_schedule", schedule->text}, {"cuda_schedule_source", schedule->source}});
  if (options.profile)
    addProfile(json, result, preparation);
  json["tracks"] = objectOf(program.tracks, result.tracks, valueJson);
  return printJson(json);
}

} // namespace evoc
