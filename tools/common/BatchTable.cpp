#include "tools/common/BatchTable.h"

#include "runtime/Hash.h"
#include "runtime/formats/PlainText.h"
#include "runtime/formats/Trace.h"
#include "runtime/formats/ValueText.h"
#include "tools/common/RunText.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <set>

namespace evoc {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BatchRow, run, csv, json, cells, error, status)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BatchNews, rows, lines, hasBegun, isDone)

std::string encodeNews(const BatchNews &news) {
  return nlohmann::json(news).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

BatchNews decodeNews(const std::string &text) { return nlohmann::json::parse(text); }

BatchTable::BatchTable(const ProgramInfo &program, const Sweep &sweep)
    : program(program), sweep(sweep), keyNames{"run", "seed"} {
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

BatchRow BatchTable::describe(size_t run, const Expected<RunResult> &result) const {
  BatchRow row{.run = run, .csv = keyOf(run), .cells = sweep.valuesOf(run)};
  row.json = fmt::format(R"({{"run":{},"seed":{},"params":{{)", run, sweep.seedOf(run));
  for (size_t axis = 0; axis < row.cells.size(); ++axis) {
    const std::string &name = sweep.axes()[axis].name;
    const ParamInfo &info = *std::ranges::find(program.params, name, &ParamInfo::name);
    const Tensor value = resolveParams({.params = {info}}, {name + '=' + row.cells[axis]})->front();
    appendJsonKey(row.json, name);
    appendJsonValue(row.json, value.type, value.data.data());
  }
  row.cells.insert(row.cells.begin(), {std::to_string(run), std::to_string(sweep.seedOf(run))});
  if (!result) {
    row.error = result.error().message;
    row.status = exitStatusOf(result.error());
    row.csv += ",,,error," + std::string(std::ranges::count(trackColumns, ','), ',') + '\n';
    row.json += fmt::format(R"(}},"stopped_by":"error","error":{}}})", jsonString(row.error));
    row.cells.insert(row.cells.end(), {"", "", "error"});
    return row;
  }

  const std::string_view reason = nameOf(result->stoppedBy);
  const std::string hash = formatHash(result->stateHash);
  row.status = result->stoppedBy == StopReason::Interrupt ? exitInterrupted : exitSuccess;
  std::string tracks;
  appendTraceRow(tracks, 0, result->tracks);
  uint64_t failedRows = 0;
  for (const ExternTally &tally : result->externs)
    failedRows += tally.failed;
  row.csv += fmt::format("{},{},{},{},{}{}", result->generation, result->evaluations, failedRows,
                         reason, hash, tracks.substr(1));
  row.json += fmt::format(R"(}},"generations":{},"evaluations":{},"stopped_by":"{}",)"
                          R"("state_hash":"{}","externs":{},"tracks":{}}})",
                          result->generation, result->evaluations, reason, hash,
                          externsJson(*result), tracksJson(program, result->tracks));
  row.cells.insert(row.cells.end(), {std::to_string(result->generation),
                                     std::to_string(result->evaluations), std::string(reason)});
  for (const Tensor &track : result->tracks)
    if (track.type.shape.empty())
      appendElement(row.cells.emplace_back(), track.type.element, track.data.data());
  return row;
}

std::string BatchTable::formatReport(const std::vector<BatchRow> &rows, const Runnable &runnable,
                                     const RunOptions &options, double seconds) const {
  const Executor &executor = *runnable.executor;
  const auto &[compileSeconds, wasInCache, resumed] = runnable.preparation;
  const int ranks = options.cluster ? options.cluster->size() : 1;
  if (options.json) {
    std::vector<std::string_view> objects;
    for (const BatchRow &row : rows)
      objects.emplace_back(row.json);
    return fmt::format(R"({{"target":"{}","device":{},"ranks":{},"compile_seconds":{},"cached":{},)"
                       R"("run_seconds":{},"numerics_version":{},"runs":[{}]}})"
                       "\n",
                       executor.target(), jsonString(executor.device()), ranks, compileSeconds,
                       wasInCache, seconds, numericsVersion, fmt::join(objects, ","));
  }
  std::vector<std::vector<std::string>> table{keyNames};
  table.front().insert(table.front().end(), {"generations", "evaluations", "stopped by"});
  for (const TrackInfo &track : program.tracks)
    if (track.type.shape.empty())
      table.front().push_back(track.name);
  for (const BatchRow &row : rows)
    table.push_back(row.cells);
  return fmt::format("{}\n{} of {} in {}, on {} ({}), {} at a time{}\n", formatTable(table),
                     rows.size(), countOf(sweep.runs(), "run"), formatDuration(seconds),
                     executor.target(), executor.device(), options.lanes,
                     ranks > 1 ? fmt::format(" on each of {} ranks", ranks) : "");
}

} // namespace evoc
