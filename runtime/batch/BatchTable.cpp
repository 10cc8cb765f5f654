#include "runtime/batch/BatchTable.h"

#include "runtime/formats/Trace.h"
#include "runtime/support/Hash.h"

#include <fmt/ranges.h>

#include <set>

namespace evoc {

BatchTable::BatchTable(const ProgramInfo &program, const Sweep &sweep)
    : sweep(sweep), keyNames{"run", "seed"} {
  std::set<std::string> taken{"run",         "seed",        "generation", "generations",
                              "evaluations", "failed_rows", "stopped_by", "state_hash"};
  auto claim = [&](const std::string &name, const char *prefix) {
    return taken.insert(name).second ? name : prefix + name;
  };
  for (const Sweep::Axis &axis : sweep.axes())
    keyNames.push_back(claim(axis.name, "param."));
  ProgramInfo renamed{.tracks = program.tracks};
  for (TrackInfo &track : renamed.tracks)
    track.name = claim(track.name, "track.");
  trackColumns = evoc::traceHeader(renamed).substr(std::string_view("generation").size());
}

std::string BatchTable::tableHeader() const {
  return fmt::format("{},generations,evaluations,failed_rows,stopped_by,state_hash{}",
                     fmt::join(keyNames, ","), trackColumns);
}

std::string BatchTable::traceHeader() const {
  return fmt::format("{},generation{}", fmt::join(keyNames, ","), trackColumns);
}

std::string BatchTable::keyOf(size_t run) const {
  std::string key = fmt::format("{},{},", run, sweep.seedOf(run));
  for (const std::string &value : sweep.valuesOf(run))
    key += value + ',';
  return key;
}

std::string BatchTable::lineOf(size_t run, const Expected<RunResult> &result) const {
  if (!result)
    return keyOf(run) + ",,,error," + std::string(std::ranges::count(trackColumns, ','), ',') +
           '\n';
  std::string tracks;
  appendTraceRow(tracks, 0, result->tracks);
  uint64_t failedRows = 0;
  for (const ExternTally &tally : result->externs)
    failedRows += tally.failed;
  return fmt::format("{}{},{},{},{},{}{}", keyOf(run), result->generation, result->evaluations,
                     failedRows, nameOf(result->stoppedBy), formatHash(result->stateHash),
                     tracks.substr(1));
}

} // namespace evoc
