// Tells the kind of a file from its contents, and keeps only what can be drawn.
#include "tools/plot/Source.h"

#include "runtime/formats/Recording.h"
#include "runtime/inputs/Input.h"
#include "runtime/inputs/Names.h"
#include "runtime/support/FileBytes.h"
#include "runtime/support/ParseNumber.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

namespace evoc::plot {
namespace {

namespace fs = std::filesystem;

std::vector<double> numbersOf(const Tensor &tensor) {
  std::vector<double> numbers(tensor.type.elementCount());
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = tensor.numberAt(i);
  return numbers;
}

/// The row-major position that a name such as "m[0][1]" has in `track`.
std::optional<int64_t> positionOf(std::string_view name, const Settings::Value &track) {
  if (track.type.shape.empty() || !name.starts_with(track.name))
    return std::nullopt;
  name.remove_prefix(track.name.size());
  int64_t position = 0;
  for (int64_t extent : track.type.shape) {
    const size_t end = name.find(']');
    if (!name.starts_with('[') || end == std::string_view::npos)
      return std::nullopt;
    std::optional<int64_t> index = parseNumber<int64_t>(name.substr(1, end - 1));
    if (!index || *index < 0 || *index >= extent)
      return std::nullopt;
    position = position * extent + *index;
    name.remove_prefix(end + 1);
  }
  return name.empty() ? std::optional(position) : std::nullopt;
}

Expected<Source> fromRecording(const std::string &path, const std::vector<std::string> &wanted,
                               Warnings &warnings) {
  Expected<Recording> recording = readRecording(path);
  EVOC_TRY(recording);
  const std::vector<Record> &records = recording->records;
  if (records.empty())
    return badInput("'{}' holds no generation", path);
  const uint32_t last = records.back().generation;
  if (!recording->end)
    warnings.push_back(fmt::format(
        "'{}' is cut short or still being written; it ends at generation {}", path, last));
  else if (recording->end->stoppedBy == "error")
    warnings.push_back(
        fmt::format("'{}' records a run that failed after generation {}", path, last));

  Source source{Source::Kind::Recording, path, recording->settings};
  for (const Record &record : records) {
    source.generations.push_back(record.generation);
    source.evaluations.push_back(static_cast<double>(record.evaluations));
  }
  auto history = [&](size_t track, int64_t position) {
    std::vector<double> values;
    for (const Record &record : records)
      values.push_back(record.tracks[track].numberAt(position));
    return values;
  };
  for (size_t i = 0; i < source.settings.tracks.size(); ++i) {
    const Settings::Value &declared = source.settings.tracks[i];
    Track &track = source.tracks.emplace_back(Track{declared.name, declared.type});
    if (track.isCurve())
      track.values = history(i, 0);
    else if (track.isFront())
      track.values = numbersOf(records.back().tracks[i]);
    for (const std::string &name : wanted)
      if (std::optional<int64_t> position = positionOf(name, declared))
        source.tracks.push_back({name, {declared.type.element}, history(i, *position)});
  }
  return source;
}

Expected<Tensor> decodeMatrix(const std::string &path, std::string_view bytes, std::string_view key,
                              TableOutline &outline) {
  outline = {};
  Expected<Tensor> matrix =
      decodeInput(bytes, key, {"", ElementType::F64, {std::nullopt, std::nullopt}}, &outline);
  if (matrix)
    return matrix;
  std::string cause = matrix.error().message;
  if (size_t need = cause.find("the program needs"); need != std::string::npos)
    cause = cause.substr(0, need) + "a front is [n, 2] or [n, 3]";
  return badInput("cannot read '{}': {}", path, cause);
}

/// The position of the column, or the number of columns.
size_t findColumn(const TableOutline &outline, std::string_view name) {
  auto isIt = [&](const std::string &other) { return inputs::equalIgnoringCase(other, name); };
  return std::ranges::find_if(outline.names, isIt) - outline.names.begin();
}

using Sources = std::vector<Source>;

Sources alone(Source source) {
  Sources sources;
  sources.push_back(std::move(source));
  return sources;
}

Expected<Sources> fromTrace(const std::string &name, const Tensor &table,
                            const std::vector<std::string> &columns, size_t generationColumn) {
  // That of a batch begins with the run, its seed and its swept params.
  const bool isJoint = generationColumn >= 2 && columns[0] == "run" && columns[1] == "seed";
  Source blank{Source::Kind::Trace, name};
  std::vector<size_t> trackColumns;
  for (size_t column = isJoint ? generationColumn : 0; column < columns.size(); ++column) {
    if (column != generationColumn) {
      trackColumns.push_back(column);
      blank.tracks.push_back({columns[column], {ElementType::F64}});
    }
  }
  std::map<double, Source> runs;
  for (int64_t row = 0; row < table.type.shape[0]; ++row) {
    auto cell = [&](size_t column) { return table.numberAt(row * columns.size() + column); };
    const double number = isJoint ? cell(0) : 0, generation = cell(generationColumn);
    if (std::isnan(number) || number < 0 || number > UINT32_MAX)
      return badInput("'{}' is not the trace of a batch: it has a run {}", name, number);
    auto [entry, isNew] = runs.try_emplace(number, blank);
    Source &run = entry->second;
    if (isNew && isJoint) {
      run.settings = {.seed = static_cast<uint64_t>(number), .codeHash = name};
      for (size_t column = 2; column < generationColumn; ++column)
        run.settings.params.push_back({columns[column], fmt::format("{}", cell(column))});
    }
    if (!std::isfinite(generation) || (!isNew && generation <= run.generations.back()))
      return badInput("'{}' is not the trace of {}: its generations do not ascend", name,
                      isJoint ? "one batch" : "one run");
    run.generations.push_back(generation);
    for (size_t track = 0; track < trackColumns.size(); ++track)
      run.tracks[track].values.push_back(cell(trackColumns[track]));
  }
  Sources sources;
  for (auto &[number, run] : runs)
    sources.push_back(std::move(run));
  return sources;
}

Expected<Sources> fromTable(const std::string &name, const std::string &path,
                            std::string_view bytes, Warnings &warnings) {
  std::string key = name.substr(std::min(path.size() + 1, name.size()));
  TableOutline outline;
  Expected<Tensor> table = decodeMatrix(path, bytes, key, outline);
  auto has = [&](std::string_view column) {
    return findColumn(outline, column) < outline.names.size();
  };
  if (has("generation") || has("generations")) {
    const size_t column = findColumn(outline, has("generation") ? "generation" : "generations");
    if (const size_t end = bytes.find_last_of("\r\n"); end != bytes.find_last_not_of('\0')) {
      warnings.push_back(
          fmt::format("'{}' is cut short or still being written; its last line is left out", path));
      table = decodeMatrix(path, bytes.substr(0, end + 1), key, outline);
    }
    EVOC_TRY(table);
    return fromTrace(name, *table, outline.names, column);
  }
  // A file of --front has the genes beside the objectives.
  if (key.empty() && has("f1") && has("f2") && has("x1")) {
    key = "f1";
    for (int objective = 2; has(fmt::format("f{}", objective)); ++objective)
      key += fmt::format(",f{}", objective);
    table = decodeMatrix(path, bytes, key, outline);
  }
  EVOC_TRY(table);
  Track track{"", table->type, numbersOf(*table)};
  if (!track.isFront())
    return badInput("'{}' is not a recording, nor a front of 2 or 3 columns: it has {}", name,
                    table->type.shape[1]);
  // A blank line after every row is double spacing.
  if (std::ssize(outline.setSizes) == table->type.shape[0])
    outline.setSizes.clear();
  return alone({.kind = Source::Kind::Table,
                .name = name,
                .tracks = {std::move(track)},
                .setSizes = std::move(outline.setSizes)});
}

} // namespace

std::string pathOf(const std::string &name) {
  std::error_code ignored;
  for (size_t end = name.size(); end != 0 && end != std::string::npos;
       end = name.rfind(':', end - 1))
    if (fs::exists(name.substr(0, end), ignored))
      return name.substr(0, end);
  return name;
}

Expected<std::vector<Source>>
readSources(const std::string &name, const std::vector<std::string> &wanted, Warnings &warnings) {
  const std::string path = pathOf(name);
  // A pipe can be read only once, so there is no looking at it first.
  if (std::error_code ignored; fs::is_fifo(name, ignored))
    return fromRecording(name, wanted, warnings).map(alone);
  Expected<inputs::FileBytes> file = inputs::FileBytes::open(path);
  if (!file)
    return badInput("cannot read '{}': {}", path, file.error().message);
  const std::string_view bytes = file->bytes();
  if (path.ends_with(".evo"))
    return badInput("'{}' is a program; `evoc run --record` makes a recording to plot", path);
  if (!path.ends_with(".jsonl") && !bytes.starts_with("{\""))
    return fromTable(name, path, bytes, warnings);
  if (path != name)
    return badInput("'{}' is a recording, and takes no key; name a track with --track", path);
  return fromRecording(path, wanted, warnings).map(alone);
}

} // namespace evoc::plot
