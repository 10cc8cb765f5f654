// Joins the run loop to the file formats.
#include "runtime/run/RunOutputs.h"

#include "runtime/formats/Npz.h"
#include "runtime/formats/Trace.h"
#include "runtime/run/FinalFront.h"
#include "runtime/run/Request.h"
#include "runtime/support/Hash.h"
#include "runtime/support/PreviousFiles.h"

#include <algorithm>
#include <filesystem>

namespace evoc {

namespace fs = std::filesystem;

/// The hashes of the states that are `wanted`, out of those of the states that are `held`.
static std::vector<uint64_t> chooseHashes(const Settings &wanted, const Settings &held,
                                          const std::vector<uint64_t> &hashes) {
  std::vector<uint64_t> chosen;
  for (const Settings::Value &state : wanted.states)
    if (auto found = std::ranges::find(held.states, state); found != held.states.end())
      chosen.push_back(hashes[found - held.states.begin()]);
  return chosen;
}

Expected<void> checkSparesProgram(const std::vector<std::string> &outputs,
                                  const ProgramInfo &program, std::vector<std::string> inputPaths,
                                  const std::vector<std::string> &externPaths) {
  inputPaths.push_back(program.sourcePath);
  std::vector<std::string> read = program.readPaths;
  std::ranges::copy(externPaths, std::back_inserter(read));
  return checkDistinctFiles(inputPaths, outputs, read);
}

RunOutputs::RunOutputs(const ProgramInfo &program, const RunRequest &request)
    : program(program), request(request), checkpointPath(request.outputs.checkpoint),
      trace(request.outputs.trace, "trace", ""),
      record(request.outputs.record, "recording", R"({"generation":)") {
  // Hashing a large input takes time.
  if (!request.outputs.record.empty() || !request.outputs.checkpoint.empty())
    recorded = settings = settingsOf(program, request);
}

Expected<RunOutputs> RunOutputs::open(const ProgramInfo &program, const RunRequest &request) {
  const auto &[trace, record, save, checkpoint, front] = request.outputs;
  RunOutputs outputs(program, request);
  EVOC_TRY(outputs.checkPaths());
  Expected<OutputLocks> locks = OutputLocks::take({trace, record, save, checkpoint, front});
  EVOC_TRY(locks);
  outputs.locks = std::move(*locks);
  if (request.resumed)
    EVOC_TRY(outputs.resumeGrowingFiles(*request.resumed));
  return outputs;
}

Expected<void> RunOutputs::begin() {
  if (std::exchange(isBegun, true))
    return {};
  EVOC_TRY(keepEarlierRun());
  EVOC_TRY(trace.begin(traceHeader(program)));
  return record.begin(recordingHeader(settings));
}

bool RunOutputs::areVacant() const {
  const OutputPaths &paths = request.outputs;
  return std::ranges::none_of(std::array{paths.trace, paths.record, paths.checkpoint},
                              holdsSomething);
}

Expected<void> RunOutputs::checkPaths() const {
  const auto &[tracePath, recordPath, savePath, unused, frontPath] = request.outputs;
  EVOC_TRY(checkSparesProgram({tracePath, recordPath, savePath, checkpointPath, frontPath}, program,
                              request.inputPaths, request.externPaths));
  EVOC_TRY(
      checkDistinctFiles({}, {tracePath, recordPath, savePath, frontPath}, {request.resumedPath}));
  for (const std::string *path : {&tracePath, &recordPath})
    if (!path->empty())
      EVOC_TRY(OutputStream::check(*path));
  for (const std::string *path : {&savePath, &checkpointPath, &frontPath})
    if (!path->empty())
      EVOC_TRY(checkReplaceable(*path));
  if (!frontPath.empty())
    EVOC_TRY(findFrontStates(program, request.frontState));
  return {};
}

std::optional<std::string> RunOutputs::findRecordedLine(std::string_view header,
                                                        const Checkpoint &resumed) {
  Expected<Settings> stored = parseRecordingHeader(header, request.outputs.record);
  if (!stored)
    return std::nullopt;
  recorded = settings;
  std::erase_if(recorded.states, [&](const Settings::Value &state) {
    return std::ranges::count(stored->states, state) == 0;
  });
  if (!listChanges(*stored, recorded).empty())
    return std::nullopt;
  std::vector<uint64_t> hashes;
  std::ranges::transform(resumed.snapshot.states, std::back_inserter(hashes), hashTensor);
  return recordPrinterOf(recorded)({resumed.snapshot.generation, resumed.snapshot.evaluations,
                                    resumed.tracks,
                                    chooseHashes(recorded, resumed.settings, hashes)});
}

Expected<void> RunOutputs::resumeGrowingFiles(const Checkpoint &resumed) {
  const uint32_t generation = resumed.snapshot.generation;
  EVOC_TRY(trace.resumeAt(generation, [&](std::string_view header) {
    std::string row;
    appendTraceRow(row, generation, resumed.tracks);
    return header == traceHeader(program) ? std::optional(row) : std::nullopt;
  }));
  EVOC_TRY(record.resumeAt(
      generation, [&](std::string_view header) { return findRecordedLine(header, resumed); }));
  if (!record.goesOn())
    recorded = settings;
  for (const GrowingFile *file : {&trace, &record})
    if (file->isWanted() && !file->goesOn())
      warn(fmt::format("'{}' holds none of the run so far, and begins at generation {}",
                       file->name(), generation + 1));
  return {};
}

/// To forget --resume must not cost the run that the checkpoint holds, nor its trace and recording.
Expected<void> RunOutputs::keepEarlierRun() const {
  const OutputPaths &paths = request.outputs;
  if (!holdsSomething(paths.checkpoint) ||
      (request.resumed && isSameFile(paths.checkpoint, request.resumedPath)))
    return {};
  std::vector<std::string> kept{paths.checkpoint};
  if (!request.resumed)
    std::ranges::copy_if(std::array{paths.trace, paths.record}, std::back_inserter(kept),
                         holdsSomething);
  const std::string suffix = freeSuffix(kept);
  for (const std::string &path : kept) {
    const bool isCheckpoint = path == paths.checkpoint;
    if (const Expected<void> done = keepAs(path, path + suffix, isCheckpoint); !done)
      return badInput("this run does not resume '{}', and {}", paths.checkpoint,
                      done.error().message);
    warn(fmt::format("this run does not resume '{}', so {} is kept as '{}{}'", paths.checkpoint,
                     isCheckpoint ? "that file" : "'" + path + "'", path, suffix));
  }
  return {};
}

void RunOutputs::warn(const std::string &message) const {
  if (request.onWarning)
    request.onWarning(message);
}

void RunOutputs::add(const Record &generation) {
  if (trace.isWanted()) {
    line.clear();
    appendTraceRow(line, generation.generation, generation.tracks);
    trace.add(line);
  }
  if (!record.isWanted())
    return;
  if (!printRecord)
    printRecord = recordPrinterOf(recorded);
  if (recorded.states.size() == settings.states.size())
    record.add(printRecord(generation));
  else
    record.add(printRecord({generation.generation, generation.evaluations, generation.tracks,
                            chooseHashes(recorded, settings, generation.hashes)}));
}

Expected<void> RunOutputs::flush() {
  EVOC_TRY(trace.flush());
  return record.flush();
}

const std::string &RunOutputs::requireCheckpoints() {
  if (!checkpointPath.empty())
    return checkpointPath;
  settings = settingsOf(program, request.seed, request.params, request.assignments);
  std::string stem = fs::path(program.sourcePath).stem();
  if (request.runNumber)
    stem += fmt::format(".run{}", *request.runNumber);
  checkpointPath = stem + ".rescue.ckpt";
  std::error_code ignored;
  for (int number = 2; fs::exists(fs::symlink_status(checkpointPath, ignored)); ++number)
    checkpointPath = fmt::format("{}.rescue{}.ckpt", stem, number);
  return checkpointPath;
}

Expected<void> RunOutputs::checkpoint(const Stepper &stepper) {
  if (checkpointPath.empty())
    return {};
  EVOC_TRY(trace.sync());
  EVOC_TRY(record.sync());
  Expected<Checkpoint> made = stepper.makeCheckpoint(settings);
  EVOC_TRY(made);
  return writeCheckpoint(std::move(*made), checkpointPath);
}

Expected<void> RunOutputs::close(StopReason reason, uint32_t goal) {
  RecordingEnd end{record.generations(), std::string(nameOf(reason))};
  if (reason == StopReason::Stop && goal < mostGenerations)
    end.generationLimit = goal;
  Expected<void> traceClosed = trace.close(), recordClosed = record.close(recordingEnd(end));
  for (const GrowingFile *file : {&trace, &record})
    if (isBegun && !file->copyPath().empty())
      warn(fmt::format("'{}' had later generations than the checkpoint, which are kept in '{}'",
                       file->name(), file->copyPath()));
  EVOC_TRY(recordClosed);
  return traceClosed;
}

Expected<void> RunOutputs::saveFront(Executor &executor) const {
  const std::string &path = request.outputs.front;
  if (path.empty())
    return {};
  Expected<std::string> text = formatFront(executor, *findFrontStates(program, request.frontState));
  EVOC_TRY(text);
  if (text->find('\n') + 1 == text->size())
    warn(
        fmt::format("no individual is feasible and has all its scores, so '{}' has no rows", path));
  return replaceFile(path, *text);
}

Expected<void> RunOutputs::save(Executor &executor, std::vector<Tensor> tracks) const {
  if (request.outputs.save.empty())
    return {};
  Expected<std::vector<Tensor>> states = readStates(executor);
  EVOC_TRY(states);
  std::vector<NamedTensor> arrays;
  for (size_t i = 0; i < program.states.size(); ++i)
    arrays.push_back({program.states[i].name, std::move((*states)[i])});
  for (size_t i = 0; i < program.tracks.size(); ++i) {
    const std::string &name = program.tracks[i].name;
    bool isTaken = std::ranges::count(program.states, name, &StateInfo::name) > 0;
    arrays.push_back({isTaken ? "track." + name : name, std::move(tracks[i])});
  }
  return writeNpz(std::move(arrays), request.outputs.save);
}

} // namespace evoc
