// Joins the run loop to the file formats.
#include "runtime/RunOutputs.h"

#include "runtime/formats/Npz.h"
#include "runtime/formats/Recording.h"
#include "runtime/formats/Trace.h"

#include <algorithm>

namespace evoc {
namespace {

Expected<void> openIfWanted(std::optional<OutputStream> &stream, const std::string &path,
                            const std::function<std::string()> &header) {
  if (path.empty())
    return {};
  Expected<OutputStream> opened = OutputStream::open(path);
  EVOC_TRY(opened);
  stream.emplace(std::move(*opened));
  stream->append(header());
  return stream->flush();
}

} // namespace

Expected<RunOutputs> RunOutputs::open(const ProgramInfo &program, const RunRequest &request) {
  const OutputPaths &paths = request.outputs;
  std::vector<std::string> inputs = request.inputPaths;
  inputs.push_back(program.sourcePath);
  EVOC_TRY(checkDistinctFiles(inputs, {paths.trace, paths.record, paths.save}, program.readPaths));
  for (const std::string *path : {&paths.trace, &paths.record})
    if (!path->empty())
      EVOC_TRY(OutputStream::check(*path));
  if (!paths.save.empty())
    EVOC_TRY(checkReplaceable(paths.save));

  RunOutputs outputs(program, paths.save);
  EVOC_TRY(openIfWanted(outputs.trace, paths.trace, [&] { return traceHeader(program); }));
  EVOC_TRY(openIfWanted(outputs.record, paths.record,
                        [&] { return recordingHeader(program, request.seed, request.params); }));
  return outputs;
}

void RunOutputs::addTracks(uint32_t generation, std::span<const std::byte> slot) {
  if (!trace)
    return;
  line.clear();
  appendTraceRow(line, program, generation, slot);
  trace->append(line);
}

void RunOutputs::addRecord(uint32_t generation, std::span<const std::byte> slot,
                           std::span<const uint64_t> stateHashes) {
  line.clear();
  appendRecordingLine(line, program, generation, slot, stateHashes);
  record->append(line);
  ++recordedGenerations;
}

Expected<void> RunOutputs::flush() {
  if (trace)
    EVOC_TRY(trace->flush());
  return record ? record->flush() : Expected<void>();
}

Expected<void> RunOutputs::close(StopReason reason) {
  Expected<void> traceClosed = trace ? trace->close() : Expected<void>();
  if (record) {
    record->append(recordingEnd(recordedGenerations, nameOf(reason)));
    EVOC_TRY(record->close());
  }
  return traceClosed;
}

Expected<void> RunOutputs::save(Executor &executor, std::vector<Tensor> tracks) const {
  if (savePath.empty())
    return {};
  std::vector<NamedTensor> arrays;
  for (size_t i = 0; i < program.states.size(); ++i) {
    Expected<Tensor> state = executor.readState(i);
    EVOC_TRY(state);
    arrays.push_back({program.states[i].name, std::move(*state)});
  }
  for (size_t i = 0; i < program.tracks.size(); ++i) {
    const std::string &name = program.tracks[i].name;
    bool isTaken = std::ranges::count(program.states, name, &StateInfo::name) > 0;
    arrays.push_back({isTaken ? "track." + name : name, std::move(tracks[i])});
  }
  return writeNpz(std::move(arrays), savePath);
}

} // namespace evoc
