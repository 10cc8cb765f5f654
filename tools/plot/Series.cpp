// Compares settings to find the series and what tells them apart.
#include "tools/plot/Series.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

namespace evoc::plot {
namespace {

namespace fs = std::filesystem;

struct Setting {
  std::string value, text;
  bool operator==(const Setting &other) const { return value == other.value; }
};
using SettingsByName = std::map<std::string, Setting>;

SettingsByName settingsByName(const Source &source) {
  const Settings &settings = source.settings;
  SettingsByName found;
  for (const auto &[name, value] : settings.defines)
    found["const " + name] = {value, fmt::format("{}={}", name, value)};
  for (const Settings::Param &param : settings.params)
    found["param " + param.name] = {param.value, fmt::format("{}={}", param.name, param.value)};
  for (const Settings::Input &input : settings.inputs) {
    const std::string file = fs::path(input.source).filename();
    found["input " + input.name] = {
        input.type.toString() + input.hash,
        fmt::format("{}={}", input.name, file.empty() ? input.hash.substr(0, 6) : file)};
  }
  if (source.kind != Source::Kind::Recording)
    return found;
  found["precision"] = {settings.precision, settings.precision};
  found["version"] = {std::to_string(settings.numerics),
                      fmt::format("numerics {}", settings.numerics)};
  return found;
}

bool belongTogether(const Source &a, const Source &b) {
  return (a.kind == Source::Kind::Recording || !a.settings.codeHash.empty()) && b.kind == a.kind &&
         a.settings.codeHash == b.settings.codeHash && a.settings.tracks == b.settings.tracks &&
         settingsByName(a) == settingsByName(b);
}

/// Whether the curves agree where both have them. `late` begins `lead` generations after `early`.
bool agree(const Source &early, const Source &late, size_t lead) {
  for (size_t track = 0; track < early.tracks.size(); ++track) {
    if (!early.tracks[track].isCurve())
      continue;
    const std::vector<double> &a = early.tracks[track].values, &b = late.tracks[track].values;
    for (size_t i = 0; lead + i < a.size() && i < b.size(); ++i)
      if (a[lead + i] != b[i] && !(std::isnan(a[lead + i]) && std::isnan(b[i])))
        return false;
  }
  return true;
}

/// Two recordings of one seed are copies or parts of one run, as --resume leaves them.
Expected<void> joinRuns(Source &early, Source late, Warnings &warnings) {
  const std::string both = fmt::format("'{}' and '{}' have the same settings and seed {}",
                                       early.name, late.name, late.settings.seed);
  if (late.generations.front() < early.generations.front())
    std::swap(early, late);
  const auto lead = static_cast<size_t>(late.generations.front() - early.generations.front());
  if (lead > early.generations.size())
    return badInput("{}, but the generations between them are missing; leave one out", both);
  if (!agree(early, late, lead))
    return badInput("{}, but other values; leave one out", both);
  warnings.push_back(both + ", and count as one run");
  if (late.generations.back() <= early.generations.back())
    return {};
  auto append = [](std::vector<double> &head, size_t kept, const std::vector<double> &tail) {
    head.resize(kept);
    head.insert(head.end(), tail.begin(), tail.end());
  };
  append(early.generations, lead, late.generations);
  append(early.evaluations, lead, late.evaluations);
  for (size_t i = 0; i < early.tracks.size(); ++i)
    append(early.tracks[i].values, early.tracks[i].isCurve() ? lead : 0, late.tracks[i].values);
  return {};
}

std::string shortName(const Source &source) {
  if (source.kind == Source::Kind::Recording)
    return fs::path(source.settings.sourcePath).stem();
  const std::string path = pathOf(source.name);
  return fs::path(path).stem().string() + source.name.substr(path.size());
}

/// A setting that another program lacks altogether does not set a series apart from it.
std::string distinctLabel(const Source &source, const std::vector<Series> &all) {
  std::string label = shortName(source);
  for (const auto &entry : settingsByName(source)) {
    auto differs = [&](const Series &series) {
      const Source &other = series.runs.front();
      const SettingsByName theirs = settingsByName(other);
      if (auto found = theirs.find(entry.first); found != theirs.end())
        return found->second != entry.second;
      return other.kind == source.kind && shortName(other) == shortName(source);
    };
    if (std::ranges::any_of(all, differs))
      label += ", " + entry.second.text;
  }
  return label;
}

} // namespace

Expected<std::vector<Series>> groupSources(std::vector<Source> sources, Warnings &warnings) {
  std::vector<Series> all;
  for (Source &source : sources) {
    auto series = std::ranges::find_if(
        all, [&](const Series &one) { return belongTogether(one.runs.front(), source); });
    std::vector<Source> &runs = series == all.end() ? all.emplace_back().runs : series->runs;
    auto twin = std::ranges::find(runs, source.settings.seed,
                                  [](const Source &run) { return run.settings.seed; });
    if (twin == runs.end())
      runs.push_back(std::move(source));
    else
      EVOC_TRY(joinRuns(*twin, std::move(source), warnings));
  }
  return all;
}

Expected<void> labelSeries(std::vector<Series> &series, const std::vector<std::string> &given) {
  if (given.size() > series.size())
    return badInput("there are {} labels for {} series; recordings that differ only in the seed "
                    "are one series",
                    given.size(), series.size());
  std::vector<std::string> labels;
  for (const Series &one : series)
    labels.push_back(distinctLabel(one.runs.front(), series));
  for (size_t i = 0; i < series.size(); ++i) {
    const Source &first = series[i].runs.front();
    series[i].isLabelGiven = i < given.size();
    if (series[i].isLabelGiven)
      series[i].label = given[i];
    else if (std::ranges::count(labels, labels[i]) == 1)
      series[i].label = labels[i];
    else if (first.kind == Source::Kind::Recording)
      series[i].label = fmt::format("{}, as in {}", labels[i], first.name);
    else
      series[i].label = first.name;
  }
  return {};
}

} // namespace evoc::plot
