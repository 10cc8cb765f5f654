// A kernel's time is measured, and is shared among its lines in proportion to their samples.
#include "tools/common/Profile.h"

#include "runtime/cpu/CodeSampler.h"
#include "runtime/plan/LineMap.h"
#include "runtime/support/PlainText.h"
#include "tools/common/RunText.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

namespace evoc {
namespace {

using Table = std::vector<std::vector<std::string>>;

/// A line as one path of calls reaches it.
struct LineTime {
  FileLine place;
  /// With those of the lines that it calls.
  double seconds = 0;
  uint64_t samples = 0;
  double ownSeconds = 0;
  /// The slowest first.
  std::vector<LineTime> callees;

  void add(std::span<const FileLine> path, double moreSeconds, uint64_t moreSamples) {
    seconds += moreSeconds;
    samples += moreSamples;
    if (path.empty()) {
      ownSeconds += moreSeconds;
      return;
    }
    auto found = std::ranges::find(callees, path.front(), &LineTime::place);
    LineTime &callee =
        found == callees.end() ? callees.emplace_back(LineTime{path.front()}) : *found;
    callee.add(path.subspan(1), moreSeconds, moreSamples);
  }

  void sort() {
    std::ranges::stable_sort(callees, std::greater(), &LineTime::seconds);
    std::ranges::for_each(callees, &LineTime::sort);
  }
};

double secondsOf(const KernelTime &kernel) { return static_cast<double>(kernel.nanoseconds) / 1e9; }

/// The root stands for the whole run. Its own time is that of kernels that no sample fell in.
LineTime timeLines(const RunResult &result, const LineMap &lines, const CodeSampler &sampler) {
  std::map<std::string, std::map<CallPath, uint64_t>> samples;
  for (auto [offset, count] : sampler.samples()) {
    if (auto after = lines.code.upper_bound(offset); after != lines.code.begin()) {
      const LineMap::Stretch &stretch = std::prev(after)->second;
      samples[stretch.kernel][stretch.path] += count;
    }
  }
  LineTime root;
  for (const KernelTime &kernel : result.kernelTimes) {
    if (kernel.calls == 0)
      continue;
    double all = 0;
    for (const auto &[path, count] : samples[kernel.name])
      all += static_cast<double>(count);
    for (const auto &[path, count] : samples[kernel.name])
      root.add(path, secondsOf(kernel) * static_cast<double>(count) / all, count);
    if (all == 0) {
      auto other = lines.otherSteps.find(kernel.name);
      root.add(other == lines.otherSteps.end() ? CallPath() : other->second, secondsOf(kernel), 0);
    }
  }
  root.sort();
  return root;
}

std::string formatShare(double seconds, double totalSeconds) {
  return fmt::format("{:.1f}%", seconds > 0 ? 100 * seconds / totalSeconds : 0);
}

std::string formatKernels(const RunResult &result, uint32_t generations) {
  double totalSeconds = 0;
  for (const KernelTime &kernel : result.kernelTimes)
    totalSeconds += secondsOf(kernel);
  Table rows{{"kernel", "calls", "per call", "per generation", "share", "lines"}};
  for (const KernelTime &kernel : result.kernelTimes) {
    const double seconds = secondsOf(kernel);
    rows.push_back(
        {kernel.name, std::to_string(kernel.calls),
         kernel.calls > 0 ? formatDuration(seconds / static_cast<double>(kernel.calls)) : "",
         formatDuration(seconds / generations), formatShare(seconds, totalSeconds),
         fmt::to_string(fmt::join(kernel.sourceLines, ", "))});
  }
  rows.push_back({"all", "", "", formatDuration(totalSeconds / generations)});
  return formatTable(rows);
}

std::string shortened(std::string text) {
  constexpr size_t mostBytes = 72;
  if (text.size() <= mostBytes)
    return text;
  size_t end = mostBytes - 3;
  // Not inside a character.
  while (end > 0 && (text[end] & 0xC0) == 0x80)
    --end;
  return text.substr(0, end) + "...";
}

std::string formatLines(const LineTime &root, const LineMap &lines, uint32_t generations) {
  constexpr double leastShare = 0.01;
  constexpr uint64_t fewSamples = 200;
  Table rows{{"share", "own", "per generation", "line"}};
  auto isShown = [&](double seconds) { return seconds >= leastShare * root.seconds; };
  auto addCallees = [&](auto &self, const LineTime &caller, size_t depth) -> void {
    for (const LineTime &each : caller.callees) {
      if (!isShown(each.seconds))
        break;
      const std::string &file = each.place.file;
      const std::string name =
          file.starts_with('<') ? file : std::filesystem::path(file).filename().string();
      rows.push_back({formatShare(each.seconds, root.seconds),
                      isShown(each.ownSeconds) ? formatShare(each.ownSeconds, root.seconds) : "",
                      formatDuration(each.seconds / generations),
                      fmt::format("{:{}}{}:{}  {}", "", 2 * depth, name, each.place.line,
                                  shortened(lines.texts.at(each.place)))});
      self(self, each, depth + 1);
    }
  };
  addCallees(addCallees, root, 0);
  if (root.ownSeconds > 0 && isShown(root.ownSeconds))
    rows.push_back({formatShare(root.ownSeconds, root.seconds), "",
                    formatDuration(root.ownSeconds / generations), "(kernels with no sample)"});
  return fmt::format("{}\nFrom {}. Lines with under {:.0f}% are left out.{}\n", formatTable(rows),
                     countOf(root.samples, "sample"), 100 * leastShare,
                     root.samples < fewSamples ? " For surer shares, run more generations." : "");
}

Json calleesJson(const LineTime &caller, const LineMap &lines) {
  return arrayOf(caller.callees, [&](const LineTime &each) -> Json {
    return {{"file", each.place.file},
            {"line", each.place.line},
            {"text", lines.texts.at(each.place)},
            {"seconds", each.seconds},
            {"own_seconds", each.ownSeconds},
            {"samples", each.samples},
            {"lines", calleesJson(each, lines)}};
  });
}

} // namespace

std::string formatProfile(const Executor &executor, const RunResult &result,
                          const Preparation &preparation) {
  const uint32_t generations = result.generation - result.firstGeneration;
  if (generations == 0)
    return "\nNo generation ran, so no kernel was timed.\n";
  const std::string text = '\n' + formatKernels(result, generations) + '\n';
  if (preparation.lines)
    return text + formatLines(timeLines(result, *preparation.lines, *preparation.sampler),
                              *preparation.lines, generations);
  return text + (executor.target() == "cpu"
                     ? "A bundle has no time by line. For that, give its source to `evoc run`.\n"
                     : "On CUDA there is no time by line. For the CPU's, give --target cpu.\n");
}

void addProfile(Json &json, const RunResult &result, const Preparation &preparation) {
  json["profile"] = arrayOf(result.kernelTimes, [](const KernelTime &kernel) -> Json {
    return {{"name", kernel.name},
            {"source_lines", kernel.sourceLines},
            {"calls", kernel.calls},
            {"seconds", secondsOf(kernel)}};
  });
  json["line_profile"] = nullptr;
  if (!preparation.lines)
    return;
  const LineTime root = timeLines(result, *preparation.lines, *preparation.sampler);
  json["line_profile"] = {{"samples", root.samples},
                          {"unsampled_seconds", root.ownSeconds},
                          {"lines", calleesJson(root, *preparation.lines)}};
}

} // namespace evoc
