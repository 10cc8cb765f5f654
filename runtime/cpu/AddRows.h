// AddRowsKernel on the CPU.
#ifndef EVOC_RUNTIME_CPU_ADDROWS_H
#define EVOC_RUNTIME_CPU_ADDROWS_H

#include "runtime/cpu/ThreadPool.h"
#include "runtime/plan/LibraryKernels.h"

namespace evoc {

struct AddRowsCall {
  AddRowsKernel kernel;
  const std::byte *updates;
  const int32_t *targets;
  /// May be null.
  const uint8_t *mask;
  std::byte *totals;
};

/// Needs `baselineLevel`.
void addRows(const AddRowsCall &call, ThreadPool &pool);

} // namespace evoc

#endif
