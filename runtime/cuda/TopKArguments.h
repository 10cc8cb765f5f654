// What the host and the top-k kernels agree on. Both the C++ compiler and nvcc read this file.
#ifndef EVOC_RUNTIME_CUDA_TOPKARGUMENTS_H
#define EVOC_RUNTIME_CUDA_TOPKARGUMENTS_H

#include <cstdint>

namespace evoc::cuda::topk {

/// `topkRank` does everything in one launch. Its work is quadratic, so it serves only while its
/// blocks fit on a large GPU at once.
constexpr uint32_t maxScoresToRank = 8192;
constexpr uint32_t rankTileKeys = 64;
constexpr uint32_t rankThreads = 1024;

/// Above that, `topkSortTiles` makes sorted runs, and each `topkMerge` joins groups of them.
constexpr uint32_t sortTileKeys = 2048;
constexpr uint32_t sortThreads = 256;
constexpr uint32_t mergeFanIn = 8;
constexpr uint32_t mergeThreads = 256;

constexpr uint32_t maxSegments = 4;

/// The question that one top-k answers. Addresses are on the device.
struct Query {
  /// Segment s holds the scores from `firstIndex[s]` on. An unused one starts at `count`.
  uint64_t segmentAddress[maxSegments];
  uint32_t firstIndex[maxSegments];
  uint32_t count;
  uint32_t k;
  uint32_t isFloat;
  uint32_t largest;
};

/// One of the two stable sorts that order 64-bit keys: by their low halves, and then by the high.
struct HalfQuery {
  uint64_t keysAddress;
  /// Of the order that the first sort found; or 0 if this is the first.
  uint64_t orderAddress;
  uint32_t count;
  uint32_t k;
};

} // namespace evoc::cuda::topk

#endif
