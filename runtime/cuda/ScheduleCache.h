// Keeps what runs have measured of a program's schedules, for each kind of card.
#ifndef EVOC_RUNTIME_CUDA_SCHEDULECACHE_H
#define EVOC_RUNTIME_CUDA_SCHEDULECACHE_H

#include "runtime/plan/Plan.h"

namespace evoc::cuda {

struct Measured {
  /// As formatSchedule gives it.
  std::string schedule;
  /// How many of the other ways have been tried, in ScheduleSearch's order.
  size_t triedWays = 0;
};

/// By the names of the cards. A file that cannot be read counts as none.
std::map<std::string, Measured> readMeasured(const Plan &plan);

/// A failure costs only the measuring.
void storeMeasured(const Plan &plan, const std::string &card, const Measured &measured);

} // namespace evoc::cuda

#endif
