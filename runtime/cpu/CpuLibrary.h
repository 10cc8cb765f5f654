// How each library kernel runs on the CPU.
#ifndef EVOC_RUNTIME_CPU_CPULIBRARY_H
#define EVOC_RUNTIME_CPU_CPULIBRARY_H

#include "runtime/cpu/ThreadPool.h"
#include "runtime/plan/LibraryKernels.h"

#include <cstddef>

namespace evoc {

struct LibraryBuffers {
  std::vector<std::span<std::byte>> inputs, outputs;
  std::byte *scratch = nullptr;
};

/// The buffers have passed validateSizes. Needs `baselineLevel`.
void runOnCpu(const LibraryKernel &kernel, const LibraryBuffers &buffers, ThreadPool &pool);

/// For `evoc inspect`.
std::string_view describeOnCpu(const LibraryKernel &kernel);

} // namespace evoc

#endif
