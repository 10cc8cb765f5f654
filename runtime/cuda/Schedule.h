// The choices in how a plan runs on a GPU, none of which changes a bit. This needs neither the
// toolkit nor a driver.
#ifndef EVOC_RUNTIME_CUDA_SCHEDULE_H
#define EVOC_RUNTIME_CUDA_SCHEDULE_H

#include "runtime/plan/Plan.h"
#include "runtime/support/Error.h"

#include <span>

namespace evoc::cuda {

constexpr const char *launchesChoice = "launches";

struct Choice {
  /// "launches", or the name of a step.
  std::string name;
  /// "launches"; "rows", for what takes a kernel's rows; or "sort".
  std::string kind;
  /// The estimates favour the first. The first `triedWays` are worth measuring.
  std::vector<std::string> ways;
  size_t triedWays = 1;
  /// Whether the first is only the one to begin with, and the second is likely to be faster.
  bool expectsGain = false;
};

/// The way of each choice, by its name. It has "launches", and the others where they differ from
/// the estimates.
using Schedule = std::map<std::string, std::string>;

inline bool runsInOneBlock(const Schedule &schedule) {
  return schedule.at(launchesChoice) == "block";
}

/// The plan must be valid, and have CUDA code. "launches" comes first.
std::vector<Choice> choicesOf(const Plan &plan);

void choose(Schedule &schedule, const Choice &choice, const std::string &way);

/// From a list of NAME=WAY with commas, "estimated" or "". A name is that of a choice, or a kind,
/// which sets each choice that has that way.
Expected<Schedule> parseSchedule(std::span<const Choice> choices, std::string_view text);
std::string formatSchedule(const Schedule &schedule);

/// Whether the text needs code that the compiler makes only on request.
bool needsAllVariants(std::string_view text);

/// The most that one launch runs under that schedule.
uint32_t generationsPerLaunch(const Plan &plan, const Schedule &schedule);

} // namespace evoc::cuda

#endif
