// What --profile prints: the time of each kernel, and of each source line.
#ifndef EVOC_TOOLS_COMMON_PROFILE_H
#define EVOC_TOOLS_COMMON_PROFILE_H

#include "runtime/support/Json.h"
#include "tools/common/RunCommand.h"

namespace evoc {

std::string formatProfile(const Executor &executor, const RunResult &result,
                          const Preparation &preparation);

/// Adds the fields of a profile to a run's object.
void addProfile(Json &json, const RunResult &result, const Preparation &preparation);

} // namespace evoc

#endif
