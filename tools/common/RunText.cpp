// Formats the state of a run.
#include "tools/common/RunText.h"

#include "runtime/Hash.h"
#include "runtime/formats/ValueText.h"

#include <algorithm>
#include <cmath>

namespace evoc {
namespace {

double generationsPerSecond(const RunStatus &status) {
  return status.seconds > 0 ? status.generation / status.seconds : 0;
}

double candidatesPerSecond(const ProgramInfo &program, const RunStatus &status) {
  if (program.evaluationsOffsetBytes && status.seconds > 0)
    return static_cast<double>(status.evaluations - status.initialEvaluations) / status.seconds;
  return generationsPerSecond(status) * static_cast<double>(program.evaluationsPerGeneration);
}

/// On a terminal. fmt pads by columns, and no text has more columns than bytes.
size_t columnsOf(const std::string &text) {
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

std::string formatRate(double rate) {
  if (rate >= 999'500)
    return fmt::format("{:.1f} million", rate / 1e6);
  return rate >= 100 ? fmt::format("{:.0f}", rate) : fmt::format("{:.3g}", rate);
}

std::string formatDuration(double seconds) {
  if (seconds < 0.9995)
    return fmt::format("{:.3g} ms", seconds * 1000);
  if (seconds < 120)
    return fmt::format("{:.3g} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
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

} // namespace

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

std::string formatSummary(const Executor &executor, const RunResult &result, uint64_t seed,
                          double compileSeconds) {
  const ProgramInfo &program = executor.program();
  std::vector<std::pair<std::string, std::string>> rows;
  rows.emplace_back("target", fmt::format("{} ({})", executor.target(), executor.device()));
  if (compileSeconds > 0)
    rows.emplace_back("compiled in", formatDuration(compileSeconds));
  rows.emplace_back("seed", std::to_string(seed));
  rows.emplace_back("generations", fmt::format("{} ({} evaluations){}", result.generation,
                                               result.evaluations, explain(result.stoppedBy)));
  if (result.generation > 0)
    rows.emplace_back("ran in", fmt::format("{} ({} generations/s, {} candidates/s)",
                                            formatDuration(result.seconds),
                                            formatRate(generationsPerSecond(result)),
                                            formatRate(candidatesPerSecond(program, result))));
  for (size_t i = 0; i < program.tracks.size(); ++i)
    rows.emplace_back(program.tracks[i].name, abbreviate(result.tracks[i]));
  rows.emplace_back("state hash", formatHash(result.stateHash));

  size_t width = 0;
  for (const auto &row : rows)
    width = std::max(width, columnsOf(row.first));
  std::string text;
  for (const auto &[name, value] : rows)
    text += fmt::format("{:<{}}  {}\n", name, width, value);
  return text;
}

std::string formatJson(const Executor &executor, const RunResult &result, uint64_t seed,
                       double compileSeconds) {
  const ProgramInfo &program = executor.program();
  std::string text = "{";
  auto add = [&](std::string_view key, const auto &value) {
    appendJsonKey(text, key);
    text += fmt::format("{}", value);
  };
  add("generations", result.generation);
  add("evaluations", result.evaluations);
  add("seed", seed);
  add("target", jsonString(executor.target()));
  add("device", jsonString(executor.device()));
  add("stopped_by", jsonString(nameOf(result.stoppedBy)));
  add("compile_seconds", compileSeconds);
  add("run_seconds", result.seconds);
  add("generations_per_second", generationsPerSecond(result));
  add("candidates_per_second", candidatesPerSecond(program, result));
  add("numerics_version", numericsVersion);
  add("state_hash", jsonString(formatHash(result.stateHash)));
  add("tracks", '{');
  for (size_t i = 0; i < program.tracks.size(); ++i) {
    appendJsonKey(text, program.tracks[i].name);
    appendJsonValue(text, result.tracks[i].type, result.tracks[i].data.data());
  }
  return text + "}}\n";
}

} // namespace evoc
