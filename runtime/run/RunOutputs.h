// The files that one run writes, from the checks before it to the last line after it.
#ifndef EVOC_RUNTIME_RUN_RUNOUTPUTS_H
#define EVOC_RUNTIME_RUN_RUNOUTPUTS_H

#include "runtime/run/GrowingFile.h"
#include "runtime/run/Run.h"
#include "runtime/support/OutputLocks.h"

namespace evoc {

/// Refuses outputs that are one file, or that would replace a file of the program's. `inputPaths`
/// and `externPaths` are as in RunRequest.
Expected<void> checkSparesProgram(const std::vector<std::string> &outputs,
                                  const ProgramInfo &program, std::vector<std::string> inputPaths,
                                  const std::vector<std::string> &externPaths);

class RunOutputs {
public:
  /// Checks that all of them can be written, and locks them. No file is touched before `begin`.
  static Expected<RunOutputs> open(const ProgramInfo &program, const RunRequest &request);

  bool isRecording() const { return record.isWanted(); }

  /// Takes the place of what an earlier run left. Only the first call does anything.
  Expected<void> begin();
  bool hasBegun() const { return isBegun; }
  /// Whether `begin` and a checkpoint would write over nothing.
  bool areVacant() const;

  /// A failure to write shows at the next flush or close.
  void add(const Record &generation);
  Expected<void> flush();

  /// Does nothing unless checkpoints are wanted. The trace and the recording reach the disk first,
  /// so that they never end before the checkpoint.
  Expected<void> checkpoint(const Stepper &stepper);
  /// From now on checkpoints are wanted. Without a path of the user's they go to a new file in the
  /// current folder. Returns the path.
  const std::string &requireCheckpoints();

  /// Ends the trace and the recording. `goal` is the generation that the budget allowed.
  Expected<void> close(StopReason reason, uint32_t goal);
  Expected<void> save(Executor &executor, std::vector<Tensor> tracks) const;
  Expected<void> saveFront(Executor &executor) const;

private:
  RunOutputs(const ProgramInfo &program, const RunRequest &request);

  Expected<void> checkPaths() const;
  Expected<void> resumeGrowingFiles(const Checkpoint &resumed);
  std::optional<std::string> findRecordedLine(std::string_view header, const Checkpoint &resumed);
  Expected<void> keepEarlierRun() const;
  void warn(const std::string &message) const;

  const ProgramInfo &program;
  const RunRequest &request;
  Settings settings;
  /// The recording's own. One that an earlier release began lacks the states that the library has
  /// gained since, and goes on without them.
  Settings recorded;
  RecordPrinter printRecord;
  std::string checkpointPath;
  OutputLocks locks;
  GrowingFile trace, record;
  bool isBegun = false;
  /// Kept between generations for its capacity.
  std::string line;
};

} // namespace evoc

#endif
