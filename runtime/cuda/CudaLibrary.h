// How each library kernel runs on a GPU. This needs neither the toolkit nor a driver.
#ifndef EVOC_RUNTIME_CUDA_CUDALIBRARY_H
#define EVOC_RUNTIME_CUDA_CUDALIBRARY_H

#include "runtime/plan/LibraryKernels.h"

#include <cstddef>

namespace evoc::cuda {

/// The bytes of each argument of a launch.
using Arguments = std::vector<std::vector<std::byte>>;

template <class... Values> void addArguments(Arguments &arguments, const Values &...values) {
  (arguments.emplace_back(reinterpret_cast<const std::byte *>(&values),
                          reinterpret_cast<const std::byte *>(&values + 1)),
   ...);
}

struct LibraryLaunch {
  /// Empty in a build without the CUDA toolkit.
  std::string_view ptx;
  std::string entry;
  uint32_t blocks, threadsPerBlock;
  /// After the two that every kernel takes.
  Arguments arguments;
};

struct DeviceBuffer {
  uint64_t address, bytes;
};

struct DeviceBuffers {
  std::vector<DeviceBuffer> inputs, outputs;
  /// The workspace is the executor's, and every kernel that needs one shares it.
  uint64_t scratch = 0, workspace = 0;
};

/// The ways in which it can sort, the likeliest to be fastest first; or just "" if it has no
/// choice.
std::vector<std::string> libraryWaysOf(const LibraryKernel &kernel);

uint64_t workspaceBytesOf(const LibraryKernel &kernel);

/// For `evoc inspect`.
std::string describeOnCuda(const LibraryKernel &kernel);

/// In order. The buffers have passed validateSizes; or there are none, for launches that are only
/// to be looked at. An empty way is the first.
std::vector<LibraryLaunch> libraryLaunchesOf(const LibraryKernel &kernel, std::string way = "",
                                             const DeviceBuffers &buffers = {});

inline uint32_t divideRoundingUp(uint64_t dividend, uint64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

} // namespace evoc::cuda

#endif
