// What a run looks like to its user: the progress bar, the summary and the --json object.
#ifndef EVOC_TOOLS_COMMON_RUNTEXT_H
#define EVOC_TOOLS_COMMON_RUNTEXT_H

#include "runtime/support/Json.h"
#include "tools/common/RunCommand.h"

namespace evoc {

/// Such as "12.5 ms".
std::string formatDuration(double seconds);

/// An object from each extern's name to what became of its rows.
Json externsJson(const RunResult &result);

/// One line of at most `columns` characters, with no newline.
std::string formatProgress(const ProgramInfo &program, const RunStatus &status, size_t columns,
                           bool useColor);

std::string formatSummary(const Executor &executor, const RunResult &result,
                          const RunOptions &options, const Preparation &preparation);

std::string formatJson(const Executor &executor, const RunResult &result, const RunOptions &options,
                       const Preparation &preparation);

} // namespace evoc

#endif
