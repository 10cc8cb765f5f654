// A --record file: JSON Lines with the settings, the generations and an end marker.
#ifndef EVOC_RUNTIME_FORMATS_RECORDING_H
#define EVOC_RUNTIME_FORMATS_RECORDING_H

#include "runtime/plan/Settings.h"
#include "runtime/support/Error.h"

#include <functional>

namespace evoc {

constexpr int recordingVersion = 1;

/// What a generation left.
struct Record {
  uint32_t generation = 0;
  uint64_t evaluations = 0;
  /// Following `settings.tracks` and `settings.states`.
  std::vector<Tensor> tracks;
  std::vector<uint64_t> hashes;
};

struct RecordingEnd {
  /// The lines between the header and the end marker.
  uint64_t records = 0;
  std::string stoppedBy;
  /// If a `stop when` ended the run, the generation that it would otherwise have reached.
  std::optional<uint32_t> generationLimit;
};

struct Recording {
  Settings settings;
  /// Of consecutive generations. They begin at 0, unless a resumed run began the file.
  std::vector<Record> records;
  /// Missing if the file was cut short, or is still being written.
  std::optional<RecordingEnd> end;
};

/// Nothing that leaves the trajectory alone is written, such as the target or the date: runs that
/// agree give the same bytes.
std::string recordingHeader(const Settings &settings);
/// Gives the line of each generation.
using RecordPrinter = std::function<std::string(const Record &)>;
RecordPrinter recordPrinterOf(const Settings &settings);
std::string recordingEnd(const RecordingEnd &end);

/// The settings in a file's first line.
Expected<Settings> parseRecordingHeader(std::string_view line, const std::string &path);

/// Refuses a file that is foreign, too new or damaged. One that was only cut short gives its whole
/// lines, and no `end`.
Expected<Recording> readRecording(const std::string &path);

inline bool isWhole(const Recording &recording) {
  return !recording.records.empty() && recording.end && recording.end->stoppedBy != "error";
}

/// Also refuses one that is not whole: it was cut short, has no generation, or ends in an error.
Expected<Recording> readWholeRecording(const std::string &path);

} // namespace evoc

#endif
