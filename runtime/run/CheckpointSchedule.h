// When a run writes its next checkpoint.
#ifndef EVOC_RUNTIME_RUN_CHECKPOINTSCHEDULE_H
#define EVOC_RUNTIME_RUN_CHECKPOINTSCHEDULE_H

#include <algorithm>
#include <cstdint>

namespace evoc {

/// Times are in seconds since the run began.
class CheckpointSchedule {
public:
  /// With 0 it goes by time.
  explicit CheckpointSchedule(uint32_t everyGenerations) : everyGenerations(everyGenerations) {}

  bool isDue(uint32_t generation, double now) const {
    return everyGenerations > 0 ? generation % everyGenerations == 0 : now >= nextSeconds;
  }

  /// For a run that is killed a second after a signal: whether a generation of that length needs a
  /// checkpoint before it, and is long enough to pay for one.
  bool isDueBefore(double generationSeconds) const {
    return generationSeconds > std::max(0.4, 5 * writingSeconds);
  }

  /// How many generations may run before `isDue` must be asked again.
  uint32_t longestBatch(uint32_t generation) const {
    return everyGenerations > 0 ? everyGenerations - generation % everyGenerations : UINT32_MAX;
  }

  /// A crash loses at most a tenth of the run, or a minute; and writing takes at most a twentieth.
  void noteWritten(double began, double ended) {
    writingSeconds = ended - began;
    nextSeconds = ended + std::max(std::clamp(ended / 10, 0.25, 60.0), 20 * writingSeconds);
  }

private:
  uint32_t everyGenerations;
  double nextSeconds = 0, writingSeconds = 0;
};

} // namespace evoc

#endif
