// What the host and the kernels of Scatter.cu agree on.
#ifndef EVOC_RUNTIME_CUDA_SCATTERARGUMENTS_H
#define EVOC_RUNTIME_CUDA_SCATTERARGUMENTS_H

#include "runtime/plan/ScatterUpdate.h"

#include <cstdint>

namespace evoc::cuda::scatter {

constexpr uint32_t threads = 256;

/// As in ScatterKernel. A mask that is absent has the address 0.
struct Targets {
  uint64_t indexAddress[ScatterCodes::mostIndices], maskAddress;
  uint32_t extent[ScatterCodes::mostIndices], indices, count, cells;
};

} // namespace evoc::cuda::scatter

#endif
