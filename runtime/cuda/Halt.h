// For the library's kernels.
#ifndef EVOC_RUNTIME_CUDA_HALT_H
#define EVOC_RUNTIME_CUDA_HALT_H

#include "runtime/plan/Plan.h"

namespace evoc::cuda {

__device__ inline bool isPastHalt(const Control *control, uint32_t generationOffset) {
  return control->baseGeneration + generationOffset > static_cast<uint32_t>(control->halt >> 32);
}

} // namespace evoc::cuda

#endif
