// The tidy table of an experiment, with a row for each run.
#ifndef EVOC_TOOLS_EVOC_COMPARE_RUNSTABLE_H
#define EVOC_TOOLS_EVOC_COMPARE_RUNSTABLE_H

#include "runtime/support/Error.h"
#include "tools/evoc/compare/Results.h"

namespace evoc::compare {

std::string runsAsCsv(const Results &results);

/// They need the columns `algorithm` and `value`, and together a run of each algorithm on each
/// problem.
Expected<Results> readRunsTables(const std::vector<std::string> &paths);

} // namespace evoc::compare

#endif
