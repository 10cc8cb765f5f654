// TopKKernel and WideTopKKernel on the CPU.
#ifndef EVOC_RUNTIME_CPU_TOPK_H
#define EVOC_RUNTIME_CPU_TOPK_H

#include "runtime/support/Tensor.h"

#include <span>

namespace evoc {

struct ScoreSegment {
  const void *scores = nullptr;
  uint32_t count = 0;
};

/// Fills `result` as TopKKernel describes, with k = `result.size()`, from 1 to the number of
/// scores. `scratch` has TopKKernel::scratchBytes bytes and is aligned to 8. Needs `baselineLevel`.
void selectTopK(std::span<const ScoreSegment> segments, ElementType scoreType, bool largest,
                std::span<int32_t> result, void *scratch);

/// The same for WideTopKKernel.
void selectWideTopK(std::span<const int64_t> keys, std::span<int32_t> result, void *scratch);

} // namespace evoc

#endif
