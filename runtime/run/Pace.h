// Sizes the batches of a run, and says when a budget ends it.
#ifndef EVOC_RUNTIME_RUN_PACE_H
#define EVOC_RUNTIME_RUN_PACE_H

#include "runtime/run/Goal.h"

namespace evoc {

class Pace {
public:
  /// Long enough to hide the cost of a call to a GPU, and too short for a person to notice.
  static constexpr double batchSeconds = 0.05;

  /// The seconds of the budget count from now. `interrupted` may be null.
  Pace(const Stepper &stepper, const Budget &budget, Goal goal,
       const std::atomic<bool> *interrupted);

  std::optional<StopReason> reasonToStop() const;
  /// The generations to run next, if there is no reason to stop.
  uint32_t nextBatch() const;
  void noteBatch(uint32_t generations, double seconds);
  /// Of the last batch, or 0 before the first.
  double generationSeconds() const { return lastBatch > 0 ? lastSeconds / lastBatch : 0; }
  /// Of the budget that is nearest its end, for a run that began at that point.
  double fractionDone(uint32_t firstGeneration, uint64_t initialEvaluations) const;

private:
  double secondsLeft() const;

  const Stepper &stepper;
  Budget budget;
  Goal goal;
  const std::atomic<bool> *interrupted;
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  /// The budget, if the generation that reaches it cannot be known in advance.
  std::optional<uint64_t> watchedEvaluations;
  uint32_t lastBatch = 0;
  double lastSeconds = 0;
};

} // namespace evoc

#endif
