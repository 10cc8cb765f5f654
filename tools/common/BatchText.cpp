#include "tools/common/BatchText.h"

#include "runtime/batch/BatchTable.h"
#include "runtime/support/Hash.h"
#include "runtime/support/PlainText.h"
#include "runtime/support/ValueText.h"
#include "tools/common/RunText.h"

namespace evoc {
namespace {

Json rowJson(const BatchRow &row, const ProgramInfo &program, const Sweep &sweep) {
  const auto &[run, csv, result, curve] = row;
  const std::vector<std::string> values = sweep.valuesOf(run);
  auto nextValue = values.begin();
  auto paramJson = [&](const Sweep::Axis &axis) {
    const ParamInfo &info = *std::ranges::find(program.params, axis.name, &ParamInfo::name);
    return valueJson(resolveParams({.params = {info}}, {axis.name + '=' + *nextValue++})->front());
  };
  Json json{
      {"run", run}, {"seed", sweep.seedOf(run)}, {"params", objectOf(sweep.axes(), paramJson)}};
  if (result)
    json.update({{"generations", result->generation},
                 {"evaluations", result->evaluations},
                 {"stopped_by", nameOf(result->stoppedBy)},
                 {"state_hash", formatHash(result->stateHash)},
                 {"externs", externsJson(*result)},
                 {"tracks", objectOf(program.tracks, result->tracks, valueJson)}});
  else
    json.update({{"stopped_by", "error"}, {"error", result.error().message}});
  return json;
}

std::vector<std::string> cellsOf(const BatchRow &row, const Sweep &sweep) {
  const auto &[run, csv, result, curve] = row;
  std::vector<std::string> cells = sweep.valuesOf(run);
  cells.insert(cells.begin(), {std::to_string(run), std::to_string(sweep.seedOf(run))});
  if (!result) {
    cells.insert(cells.end(), {"", "", "error"});
    return cells;
  }
  cells.insert(cells.end(),
               {std::to_string(result->generation), std::to_string(result->evaluations),
                std::string(nameOf(result->stoppedBy))});
  for (const Tensor &track : result->tracks)
    if (track.type.shape.empty())
      appendElement(cells.emplace_back(), track.type.element, track.data.data());
  return cells;
}

std::string formatBatch(const BatchResult &batch, const Executor &executor, const Sweep &sweep,
                        int ranks) {
  std::vector<std::vector<std::string>> table{BatchTable(executor.program(), sweep).keyColumns()};
  table.front().insert(table.front().end(), {"generations", "evaluations", "stopped by"});
  for (const TrackInfo &track : executor.program().tracks)
    if (track.type.shape.empty())
      table.front().push_back(track.name);
  for (const BatchRow &row : batch.rows)
    table.push_back(cellsOf(row, sweep));
  return fmt::format("{}\n{} of {} in {}, on {} ({}), {} at a time{}\n", formatTable(table),
                     batch.rows.size(), countOf(sweep.runs(), "run"), formatDuration(batch.seconds),
                     executor.target(), executor.device(), batch.lanes,
                     ranks > 1 ? fmt::format(" on each of {} ranks", ranks) : "");
}

Error blameRun(const BatchRow &row, const Sweep &sweep) {
  Error error = row.result.error();
  error.message += fmt::format("\nnote: that was run {}; to make or resume it alone, leave out "
                               "--runs and --sweep, and give --seed {}",
                               row.run, sweep.seedOf(row.run));
  const std::vector<std::string> values = sweep.valuesOf(row.run);
  for (size_t axis = 0; axis < values.size(); ++axis)
    error.message += fmt::format(" --set {}={}", sweep.axes()[axis].name, values[axis]);
  return error;
}

} // namespace

Conclusion concludeBatch(const BatchResult &batch, const Runnable &runnable,
                         const RunFlags &options) {
  const Sweep sweep = *Sweep::of(options);
  const Executor &executor = *runnable.executor;
  int status = batch.rows.size() < sweep.runs() ? exitInterrupted : exitSuccess;
  std::optional<std::string> firstError;
  auto report = [&](const Error &error) {
    firstError = firstError.value_or(error.message);
    return options.speaks() ? reportError(error) : exitStatusOf(error);
  };
  for (const BatchRow &row : batch.rows)
    if (!row.result)
      status = std::max(status, report(blameRun(row, sweep)));
    else if (row.result->stoppedBy == StopReason::Interrupt)
      status = exitInterrupted;
  for (const Error &error : batch.fileErrors)
    status = report(error);
  if (!options.json)
    return {formatBatch(batch, executor, sweep, options.ranks()), status};

  Json json{{"target", executor.target()},
            {"device", executor.device()},
            {"ranks", options.ranks()},
            {"runs_at_once", batch.lanes},
            {"compile_seconds", runnable.preparation.compileSeconds},
            {"cached", runnable.preparation.wasInCache},
            {"run_seconds", batch.seconds},
            {"numerics_version", numericsVersion}};
  if (firstError)
    json["error"] = *firstError;
  json["runs"] = arrayOf(
      batch.rows, [&](const BatchRow &row) { return rowJson(row, executor.program(), sweep); });
  return {printJson(json), status};
}

} // namespace evoc
