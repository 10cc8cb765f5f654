// Puts names to the times that an executor took of a plan's steps.
#ifndef EVOC_RUNTIME_EXECUTOR_KERNELTIMES_H
#define EVOC_RUNTIME_EXECUTOR_KERNELTIMES_H

#include "runtime/executor/Executor.h"
#include "runtime/plan/Plan.h"

namespace evoc {

/// `tallies` follows `steps`. Jumps are left out.
inline std::vector<KernelTime> nameTallies(std::span<const Step> steps,
                                           std::span<const StepTally> tallies) {
  std::vector<KernelTime> times;
  for (size_t i = 0; i < tallies.size(); ++i) {
    auto add = [&](const auto *step) {
      if (step)
        times.push_back({step->name, step->sourceLines, tallies[i].calls, tallies[i].nanoseconds});
    };
    add(std::get_if<KernelStep>(&steps[i]));
    add(std::get_if<LibraryStep>(&steps[i]));
    add(std::get_if<ExternStep>(&steps[i]));
    add(std::get_if<ExchangeStep>(&steps[i]));
  }
  return times;
}

} // namespace evoc

#endif
