// From options to the request for a run. A checkpoint or a recording may supply the options that
// the user leaves out.
#ifndef EVOC_RUNTIME_RUN_REQUEST_H
#define EVOC_RUNTIME_RUN_REQUEST_H

#include "runtime/run/RunOptions.h"

namespace evoc {

/// Adds NAME=VALUE to `assignments`, unless one of them has that name.
void assignUnlessGiven(std::vector<std::string> &assignments, const std::string &name,
                       const std::string &value);

/// The files that --input named, as found from a program that now lies at `programPath`.
void adoptInputs(RunOptions &options, const Settings &stored, const std::string &programPath);

/// With `stored`, takes its seed and, of its params, those that --set gave and the program still
/// has; so a resumed run keeps the budget that it planned over. Without, plans over the options'.
void settleParams(RunOptions &options, const ProgramInfo &program, const Settings *stored);

/// All of a request but its callbacks, from settled options. `resumed` must outlive it.
Expected<RunRequest> makeRequest(const ProgramInfo &program, const RunOptions &options,
                                 Checkpoint *resumed = nullptr);

inline Settings settingsOf(const ProgramInfo &program, const RunRequest &request) {
  return settingsOf(program, request.seed, request.params, request.assignments);
}

} // namespace evoc

#endif
