// The environment that a command gets.
#ifndef EVOC_RUNTIME_EXTERNS_ENVIRONMENT_H
#define EVOC_RUNTIME_EXTERNS_ENVIRONMENT_H

#include <string>
#include <vector>

namespace evoc {

/// This process's, with `variable`, a NAME=VALUE. A command may use MPI itself, so it keeps the
/// user's settings, and loses whatever would make it take itself for one of this job's ranks.
std::vector<std::string> environmentOfCommand(const std::string &variable);

} // namespace evoc

#endif
