#include "runtime/run/Pace.h"

#include <algorithm>

namespace evoc {

/// The time of a short batch says little about a long one.
constexpr double mostBatchGrowth = 8;

Pace::Pace(const Stepper &stepper, const Budget &budget, Goal goal,
           const std::atomic<bool> *interrupted)
    : stepper(stepper), budget(budget), goal(goal), interrupted(interrupted) {
  if (stepper.target().program().evaluationsOffsetBytes)
    watchedEvaluations = budget.evaluations;
}

double Pace::secondsLeft() const {
  return budget.seconds.value_or(std::numeric_limits<double>::infinity()) - secondsSince(began);
}

std::optional<StopReason> Pace::reasonToStop() const {
  if (stepper.hasStopped())
    return StopReason::Stop;
  if (stepper.last().generation >= goal.generation)
    return goal.reason;
  if (watchedEvaluations && (stepper.last().evaluations >= *watchedEvaluations ||
                             stepper.nextEvaluations() > *watchedEvaluations))
    return StopReason::Evaluations;
  if (watchedEvaluations && !budget.generations && !budget.seconds &&
      stepper.idleGenerations() >= Budget::mostIdleGenerations)
    return StopReason::Stalled;
  if (interrupted && *interrupted)
    return StopReason::Interrupt;
  if (secondsLeft() <= 0)
    return StopReason::Seconds;
  return std::nullopt;
}

uint32_t Pace::nextBatch() const {
  // Nothing bounds the evaluations of a generation, so any may be the one that ends the budget.
  const Executor &target = stepper.target();
  if (watchedEvaluations && !target.canLimitEvaluations())
    return 1;
  double wantedSeconds = std::min(batchSeconds, secondsLeft());
  double growth = lastSeconds > 0 ? wantedSeconds / lastSeconds : mostBatchGrowth;
  double batch = std::max(1.0, lastBatch * std::min(growth, mostBatchGrowth));
  if (const std::optional<uint32_t> own = target.ownPace())
    batch = *own;
  if (watchedEvaluations && stepper.idleGenerations() < Budget::mostIdleGenerations)
    batch = std::min<double>(batch, Budget::mostIdleGenerations - stepper.idleGenerations());
  return static_cast<uint32_t>(
      std::min<double>(batch, goal.generation - stepper.last().generation));
}

void Pace::noteBatch(uint32_t generations, double seconds) {
  lastBatch = generations;
  lastSeconds = seconds;
}

double Pace::fractionDone(uint32_t firstGeneration, uint64_t initialEvaluations) const {
  double done = 0;
  auto consider = [&](double first, double reached, double end) {
    done = std::clamp(end > first ? (reached - first) / (end - first) : 1, done, 1.0);
  };
  consider(firstGeneration, stepper.last().generation, goal.generation);
  if (watchedEvaluations)
    consider(static_cast<double>(initialEvaluations),
             static_cast<double>(std::max(stepper.last().evaluations, stepper.nextEvaluations())),
             static_cast<double>(*watchedEvaluations));
  if (budget.seconds)
    consider(0, secondsSince(began), *budget.seconds);
  return done;
}

} // namespace evoc
