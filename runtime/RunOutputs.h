// The files that one run writes, from the checks before it to the last line after it.
#ifndef EVOC_RUNTIME_RUNOUTPUTS_H
#define EVOC_RUNTIME_RUNOUTPUTS_H

#include "runtime/Run.h"
#include "runtime/formats/Files.h"

namespace evoc {

class RunOutputs {
public:
  /// Touches no file unless all of them can be written.
  static Expected<RunOutputs> open(const ProgramInfo &program, const RunRequest &request);

  bool isRecording() const { return record.has_value(); }

  /// A failure to write shows at the next flush or close.
  void addTracks(uint32_t generation, std::span<const std::byte> slot);
  void addRecord(uint32_t generation, std::span<const std::byte> slot,
                 std::span<const uint64_t> stateHashes);
  Expected<void> flush();

  /// Ends the trace and the recording.
  Expected<void> close(StopReason reason);
  Expected<void> save(Executor &executor, std::vector<Tensor> tracks) const;

private:
  RunOutputs(const ProgramInfo &program, std::string savePath)
      : program(program), savePath(std::move(savePath)) {}

  const ProgramInfo &program;
  std::string savePath;
  std::optional<OutputStream> trace, record;
  uint64_t recordedGenerations = 0;
  /// Kept between generations for its capacity.
  std::string line;
};

} // namespace evoc

#endif
