// Keeps what the externs gave, so that generations can be run again without calling them:
// generation 0 when a run resumes, and the last few when one fails halfway through a generation.
#ifndef EVOC_RUNTIME_EXTERNS_JOURNAL_H
#define EVOC_RUNTIME_EXTERNS_JOURNAL_H

#include "runtime/executor/Executor.h"

namespace evoc {

/// While it lives, it stands between the executor and its handler.
class ExternJournal {
public:
  explicit ExternJournal(Executor &executor);
  ~ExternJournal();
  ExternJournal(const ExternJournal &) = delete;
  ExternJournal &operator=(const ExternJournal &) = delete;

  /// All the scores of generation 0, end to end.
  const std::string &initialScores() const;
  /// As Executor::start, with those scores in place of the calls.
  Expected<Progress> startAgain(uint64_t seed, std::span<const Tensor> params, std::string scores,
                                const TrackSink &sink = {});

  /// Forgets the scores since generation 0 or the last mark.
  void mark();
  /// Whether the last call ended in an error.
  bool hasFailed() const;
  /// The first generation of those whose rows have all failed of late, if there is one.
  std::optional<uint32_t> firstFailedGeneration() const;
  /// While `work` runs, `target` gets the scores of generation 0, or those since the mark.
  Expected<Progress> replay(Executor &target, bool isInitial,
                            const std::function<Expected<Progress>()> &work);

private:
  class Recorder;

  Executor &executor;
  std::shared_ptr<Recorder> recorder;
};

} // namespace evoc

#endif
