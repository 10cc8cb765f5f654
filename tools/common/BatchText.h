// What a batch looks like to its user: the errors of its runs, and its table or --json object.
#ifndef EVOC_TOOLS_COMMON_BATCHTEXT_H
#define EVOC_TOOLS_COMMON_BATCHTEXT_H

#include "runtime/batch/Batch.h"
#include "tools/common/RunCommand.h"

namespace evoc {

/// Prints the errors, and leaves the report to the caller.
Conclusion concludeBatch(const BatchResult &batch, const Runnable &runnable,
                         const RunFlags &options);

} // namespace evoc

#endif
