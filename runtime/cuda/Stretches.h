// Which steps a GPU can take without the host. This needs neither the toolkit nor a driver.
#ifndef EVOC_RUNTIME_CUDA_STRETCHES_H
#define EVOC_RUNTIME_CUDA_STRETCHES_H

#include "runtime/plan/Plan.h"

#include <span>

namespace evoc::cuda {

/// A loop or a branch, whose first jump leaves out its body unless the condition is set.
struct Repeat {
  Binding condition;
  /// The body is [first, bodyEnd). A loop then has a jump back to its start.
  size_t first, bodyEnd, end;

  bool isLoop() const { return bodyEnd < end; }
};

/// The one that begins at that step, if the host takes no step of it.
std::optional<Repeat> deviceRepeatAt(std::span<const Step> steps, size_t index);

/// The first step from `first` on that the host takes, or the end. Those are the external calls,
/// the exchanges, and the jumps of the loops and branches that hold one.
size_t nextHostStep(std::span<const Step> steps, size_t first);

/// Each counted once.
size_t countHostSteps(std::span<const Step> steps);

/// With each step apart and counted once. The decision of a loop or a branch is a launch too.
size_t countLaunches(std::span<const Step> steps);

} // namespace evoc::cuda

#endif
