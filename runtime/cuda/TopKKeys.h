// How the sorting kernels read their scores. A key is a score's place in the wanted order, in 32
// bits, above its index. No two keys are equal, so the number of smaller keys is a key's position.
#ifndef EVOC_RUNTIME_CUDA_TOPKKEYS_H
#define EVOC_RUNTIME_CUDA_TOPKKEYS_H

#include "runtime/cuda/TopKArguments.h"
#include "runtime/support/ScoreOrder.h"

namespace evoc::cuda::topk {

__device__ inline const uint32_t *wordsAt(uint64_t address) {
  return static_cast<const uint32_t *>(__cvta_global_to_generic(address));
}

/// The place of a score, or of one word of a wide score.
__device__ inline uint32_t placeAt(const Query &query, uint32_t index, uint32_t isHigh) {
  uint64_t address = query.segmentAddress[0];
  uint32_t first = 0;
#pragma unroll
  for (uint32_t segment = 1; segment < maxSegments; ++segment) {
    if (index >= query.firstIndex[segment]) {
      address = query.segmentAddress[segment];
      first = query.firstIndex[segment];
    }
  }
  const uint32_t bits = wordsAt(address)[(uint64_t{index - first} << query.isWide) + isHigh];
  return query.isWide > isHigh ? bits
                               : placeOfScore(PlainWords(), bits, query.isFloat, query.largest);
}

/// Of all its words.
__device__ inline uint64_t wholePlaceAt(const Query &query, uint32_t index) {
  return (query.isWide ? uint64_t{placeAt(query, index, 1)} << 32 : 0) | placeAt(query, index, 0);
}

/// Every thread of a warp must call it.
__device__ inline uint32_t prefixLength(uint64_t prefixAddress) {
  static_assert(prefixBlocks == 32);
  if (!prefixAddress)
    return 0;
  uint32_t length = wordsAt(prefixAddress)[threadIdx.x % prefixBlocks];
#pragma unroll
  for (uint32_t distance = prefixBlocks / 2; distance > 0; distance /= 2)
    length = min(length, __shfl_xor_sync(~0U, length, distance));
  return length;
}

/// What a sort works on, numbered from 0: the scores after the prefix.
struct Rest {
  /// Every thread of a warp must make one.
  __device__ explicit Rest(const Query &query)
      : query(query), first(prefixLength(query.prefixAddress)), count(query.count - first) {}

  /// The index among all the scores.
  __device__ uint32_t originOf(uint32_t index) const {
    return query.orderAddress ? wordsAt(query.orderAddress)[index] : first + index;
  }

  /// Past the end it gives the last place, so padding sorts after every score by its index. It
  /// loads even then: without branches, the loads of several calls wait for memory together.
  __device__ uint32_t orderAt(uint32_t index) const {
    return placeAt(query, originOf(min(index, count - 1)), query.orderAddress != 0) |
           (index < count ? 0 : lastPlace);
  }

  const Query &query;
  uint32_t first, count;
};

__device__ inline uint64_t makeKey(uint32_t order, uint32_t index) {
  return uint64_t{order} << 32 | index;
}

__device__ inline uint32_t indexOf(uint64_t key) { return static_cast<uint32_t>(key); }

} // namespace evoc::cuda::topk

#endif
