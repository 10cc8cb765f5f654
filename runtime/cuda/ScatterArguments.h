// What the host and the kernels of Scatter.cu agree on.
#ifndef EVOC_RUNTIME_CUDA_SCATTERARGUMENTS_H
#define EVOC_RUNTIME_CUDA_SCATTERARGUMENTS_H

#include <cstdint>

namespace evoc::cuda::scatter {

constexpr uint32_t threads = 256;

/// As in ScatterKernel. An index or a mask that is absent has the address 0.
struct Targets {
  uint64_t firstAddress, secondAddress, thirdAddress, maskAddress;
  uint32_t count, cells, secondExtent, thirdExtent;
};

} // namespace evoc::cuda::scatter

#endif
