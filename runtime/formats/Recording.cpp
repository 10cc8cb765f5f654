// Formats a recording, and reads one back.
#include "runtime/formats/Recording.h"

#include "runtime/formats/SettingsJson.h"
#include "runtime/support/Hash.h"
#include "runtime/support/LineReader.h"

namespace evoc {
namespace {

constexpr std::string_view recordingFormat = "evoc-recording";

Record parseRecord(const StoredJson &json, const Settings &settings) {
  Record record{static_cast<uint32_t>(json["generation"].count(INT32_MAX)),
                json["evaluations"].count()};
  for (const Settings::Value &track : settings.tracks) {
    record.tracks.push_back(json["tracks"][track.name].tensor(track.type));
    canonicalizeNans(record.tracks.back());
  }
  for (const Settings::Value &state : settings.states)
    record.hashes.push_back(json["hashes"][state.name].hash());
  return record;
}

void addLine(Recording &recording, const StoredJson &json) {
  std::vector<Record> &records = recording.records;
  json.require(!recording.end, "follows the end marker");
  if (json.has("end")) {
    recording.end = {json["records"].count(), json["stopped_by"].text()};
    if (json.has("generation_limit"))
      recording.end->generationLimit = json["generation_limit"].count(INT32_MAX);
    json.require(recording.end->records == records.size(),
                 fmt::format("counts {} generations, and the file has {}", recording.end->records,
                             records.size()));
    return;
  }
  Record record = parseRecord(json, recording.settings);
  if (!records.empty() && record.generation != records.back().generation + 1)
    json.require(false, fmt::format("has generation {}, after generation {}", record.generation,
                                    records.back().generation));
  records.push_back(std::move(record));
}

} // namespace

std::string recordingHeader(const Settings &settings) {
  return printJson(settingsJson(recordingFormat, recordingVersion, settings));
}

RecordPrinter recordPrinterOf(const Settings &settings) {
  // To build the object anew in each generation would double the cost of a line.
  auto blank = [](const auto &) { return ""; };
  Json line{{"generation", 0},
            {"evaluations", 0},
            {"tracks", objectOf(settings.tracks, blank)},
            {"hashes", objectOf(settings.states, blank)}};
  return [line = std::move(line)](const Record &record) mutable {
    auto fill = [](Json &object, const auto &values, auto describe) {
      auto member = object.begin();
      for (size_t i = 0; i < values.size() && i < object.size(); ++i, ++member)
        *member = describe(values[i]);
    };
    line["generation"] = record.generation;
    line["evaluations"] = record.evaluations;
    fill(line["tracks"], record.tracks, valueJson);
    fill(line["hashes"], record.hashes, formatHash);
    return printJson(line);
  };
}

std::string recordingEnd(const RecordingEnd &end) {
  Json line{{"end", true}, {"records", end.records}, {"stopped_by", end.stoppedBy}};
  if (end.generationLimit)
    line["generation_limit"] = *end.generationLimit;
  return printJson(line);
}

Expected<Settings> parseRecordingHeader(std::string_view line, const std::string &path) {
  const auto parsed = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (parsed.is_discarded() && line.find(recordingFormat) != std::string_view::npos)
    return badInput("'{}' is damaged or cut short: its header is not valid JSON", path);
  try {
    EVOC_TRY(checkFormat(StoredJson(parsed), recordingFormat, recordingVersion, path, "recording"));
    return StoredJson(parsed).settings();
  } catch (const std::invalid_argument &error) {
    return badInput("'{}' is damaged in its header: {}", path, error.what());
  }
}

Expected<Recording> readRecording(const std::string &path) {
  Expected<LineReader> lines = LineReader::open(path);
  EVOC_TRY(lines);
  std::optional<Recording> recording;
  for (Expected<std::string_view> line; !(line = lines->next()) || !line->empty();) {
    EVOC_TRY(line);
    if (line->find_first_not_of(" \t\r\n") == std::string_view::npos)
      continue;
    if (!recording) {
      Expected<Settings> settings = parseRecordingHeader(*line, path);
      EVOC_TRY(settings);
      recording = {std::move(*settings)};
      continue;
    }
    const auto parsed = Json::parse(*line, nullptr, /*allow_exceptions=*/false);
    if (parsed.is_discarded() && !line->ends_with('\n') && !recording->end)
      break;
    try {
      StoredJson(parsed).require(!parsed.is_discarded(), "is not valid JSON");
      addLine(*recording, StoredJson(parsed));
    } catch (const std::invalid_argument &error) {
      return badInput("'{}' is damaged at line {}: {}", path, lines->lineNumber(), error.what());
    }
  }
  if (!recording)
    return badInput("'{}' is empty; `evoc run --record` makes a recording", path);
  return std::move(*recording);
}

Expected<Recording> readWholeRecording(const std::string &path) {
  Expected<Recording> recording = readRecording(path);
  EVOC_TRY(recording);
  if (recording->records.empty())
    return badInput("'{}' holds no generation", path);
  const uint32_t last = recording->records.back().generation;
  if (!recording->end)
    return badInput("'{}' is cut short after generation {}: it has no end marker", path, last);
  if (recording->end->stoppedBy == "error")
    return badInput("'{}' records a run that failed after generation {}", path, last);
  return recording;
}

} // namespace evoc
