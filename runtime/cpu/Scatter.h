// ScatterKernel on the CPU.
#ifndef EVOC_RUNTIME_CPU_SCATTER_H
#define EVOC_RUNTIME_CPU_SCATTER_H

#include "runtime/cpu/ThreadPool.h"
#include "runtime/plan/LibraryKernels.h"

#include <array>

namespace evoc {

struct ScatterCall {
  ScatterKernel kernel;
  const std::byte *updates;
  /// Null past the kernel's count of them.
  std::array<const int32_t *, ScatterCodes::mostIndices> indices;
  /// May be null.
  const uint8_t *mask;
  std::byte *cells, *scratch;
};

/// Needs `baselineLevel`.
void scatter(const ScatterCall &call, ThreadPool &pool);

} // namespace evoc

#endif
