// How many generations go between two looks of the host, which their tracks must fit.
#ifndef EVOC_RUNTIME_CUDA_TRACKSLOTS_H
#define EVOC_RUNTIME_CUDA_TRACKSLOTS_H

#include "runtime/plan/Plan.h"

#include <algorithm>
#include <bit>

namespace evoc::cuda {

constexpr uint32_t mostGenerationsPerLaunch = 1024;
/// The slots of a batch take no more than this, unless a single one does.
constexpr uint64_t mostBatchTrackBytes = 4 << 20;

/// With room for the states' hashes.
inline uint64_t slotBytesOf(const Plan &plan) {
  return plan.program.trackSlotBytes + (plan.states.size() * sizeof(uint64_t) + 15) / 16 * 16;
}

/// The greatest power of two, up to `wanted`.
inline uint32_t slotsThatFit(const Plan &plan, uint64_t wanted) {
  const uint64_t fitting = mostBatchTrackBytes / std::max<uint64_t>(slotBytesOf(plan), 1);
  return std::bit_floor(std::max<uint64_t>(std::min(fitting, wanted), 1));
}

} // namespace evoc::cuda

#endif
