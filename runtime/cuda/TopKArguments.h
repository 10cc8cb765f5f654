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

/// The other two ways sort only what follows a prefix that is in order already, as survivors are.
/// So many blocks look for its end.
constexpr uint32_t prefixBlocks = 32, prefixThreads = 1024;

/// `topkSortTiles` makes sorted runs, and each `topkMerge` joins groups of them.
constexpr uint32_t sortTileKeys = 2048;
constexpr uint32_t sortThreads = 256;
constexpr uint32_t mergeFanIn = 8;
constexpr uint32_t mergeThreads = 256;

/// The radix sort takes a byte in each pass. A block has a thread for each digit, and one stretch
/// of the keys.
constexpr uint32_t digitBits = 8, digits = 1 << digitBits, mostRadixBlocks = 256;

constexpr uint32_t maxSegments = 4;

/// The question that one sort answers. Addresses are on the device.
struct Query {
  /// Segment s holds the scores from `firstIndex[s]` on. An unused one starts at `count`.
  uint64_t segmentAddress[maxSegments];
  uint32_t firstIndex[maxSegments];
  uint32_t count;
  uint32_t k;
  uint32_t isFloat;
  uint32_t largest;
  /// Scores of 64 bits take two stable sorts: by their low words, and then by their high words.
  uint32_t isWide;
  /// In the second of those, the order that the first found; and otherwise 0.
  uint64_t orderAddress;
  /// Where the prefix's blocks have written its end; or 0 if all the scores are to be sorted.
  uint64_t prefixAddress;
};

} // namespace evoc::cuda::topk

#endif
