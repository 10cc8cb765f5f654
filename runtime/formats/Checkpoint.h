// A --checkpoint file: all that a run needs to go on, on any target.
#ifndef EVOC_RUNTIME_FORMATS_CHECKPOINT_H
#define EVOC_RUNTIME_FORMATS_CHECKPOINT_H

#include "runtime/plan/Settings.h"

namespace evoc {

constexpr int checkpointVersion = 1;

struct Checkpoint {
  Settings settings;
  Snapshot snapshot;
  /// Of the snapshot's generation.
  std::vector<Tensor> tracks;
  /// Whether a `stop when` held in that generation.
  bool hasStopped = false;
  /// All that the externs gave in generation 0, which runs again when the run resumes.
  std::string initialScores;
};

/// Runs that agree give the same bytes. A failure leaves `path` as it was.
Expected<void> writeCheckpoint(Checkpoint checkpoint, const std::string &path);

/// Refuses a file that is foreign, damaged or too new.
Expected<Checkpoint> readCheckpoint(const std::string &path);

} // namespace evoc

#endif
