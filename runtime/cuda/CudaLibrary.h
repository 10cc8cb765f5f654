// How each library kernel runs on a GPU. This needs neither the toolkit nor a driver.
#ifndef EVOC_RUNTIME_CUDA_CUDALIBRARY_H
#define EVOC_RUNTIME_CUDA_CUDALIBRARY_H

#include "runtime/plan/LibraryKernels.h"

#include <cstddef>
#include <set>

namespace evoc::cuda {

/// The bytes of each argument of a launch.
using Arguments = std::vector<std::vector<std::byte>>;

template <class... Values> void addArguments(Arguments &arguments, const Values &...values) {
  (arguments.emplace_back(reinterpret_cast<const std::byte *>(&values),
                          reinterpret_cast<const std::byte *>(&values + 1)),
   ...);
}

struct LibraryCode {
  /// Empty in a build without the CUDA toolkit.
  std::string_view ptx;
  /// Those that it launches.
  std::set<std::string> entries;
  /// For `evoc inspect`.
  std::string_view schedule;
};

struct LibraryLaunch {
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
  uint64_t scratch = 0;
};

LibraryCode libraryCodeOf(const LibraryKernel &kernel);

/// In order. The buffers have passed validateSizes.
std::vector<LibraryLaunch> libraryLaunchesOf(const LibraryKernel &kernel,
                                             const DeviceBuffers &buffers);

inline uint32_t divideRoundingUp(uint64_t dividend, uint64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

} // namespace evoc::cuda

#endif
