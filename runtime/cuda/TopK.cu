// Top-k on the device. Launches.cpp chooses among these kernels.
//
// A key is a score's place in the wanted order, in 32 bits, above its index. No two keys are equal,
// so the number of smaller keys is a key's position in the result.
#include "runtime/cuda/Halt.h"
#include "runtime/cuda/TopKArguments.h"
#include "runtime/support/ScoreOrder.h"

#include <cub/block/block_radix_sort.cuh>
#include <cub/warp/warp_scan.cuh>

using evoc::Control;
using evoc::lastPlace;
using evoc::cuda::isPastHalt;
using namespace evoc::cuda::topk;

namespace {

/// Past the end it gives the last order, so padding sorts after every score by its index. It loads
/// even then: without branches, the loads of several calls wait for memory together.
__device__ uint32_t orderAt(const Query &query, uint32_t index) {
  const uint32_t loaded = min(index, query.count - 1);
  uint64_t address = query.segmentAddress[0];
  uint32_t first = 0;
#pragma unroll
  for (uint32_t segment = 1; segment < maxSegments; ++segment) {
    if (loaded >= query.firstIndex[segment]) {
      address = query.segmentAddress[segment];
      first = query.firstIndex[segment];
    }
  }
  const auto *scores = static_cast<const uint32_t *>(__cvta_global_to_generic(address));
  const uint32_t order =
      evoc::placeOfScore(evoc::PlainWords(), scores[loaded - first], query.isFloat, query.largest);
  return order | (index < query.count ? 0 : lastPlace);
}

/// The index among the scores of what the query has at `index`.
__device__ int32_t originOf(const Query &, int32_t index) { return index; }

__device__ int32_t originOf(const HalfQuery &query, int32_t index) {
  return query.orderAddress
             ? static_cast<const int32_t *>(__cvta_global_to_generic(query.orderAddress))[index]
             : index;
}

__device__ uint32_t orderAt(const HalfQuery &query, uint32_t index) {
  const auto *halves = static_cast<const uint32_t *>(__cvta_global_to_generic(query.keysAddress));
  const uint64_t origin = originOf(query, min(index, query.count - 1));
  const uint32_t isHigh = query.orderAddress != 0;
  return (halves[2 * origin + isHigh] ^ isHigh << 31) | (index < query.count ? 0 : lastPlace);
}

__device__ uint64_t makeKey(uint32_t order, uint32_t index) {
  return uint64_t{order} << 32 | index;
}

template <class Question> __device__ uint64_t keyAt(const Question &query, uint32_t index) {
  return makeKey(orderAt(query, index), index);
}

__device__ int32_t indexOf(uint64_t key) { return static_cast<int32_t>(key); }

/// Over each aligned group of that many threads. The whole warp must call it.
template <uint32_t Threads> __device__ uint32_t sumAcross(uint32_t value) {
#pragma unroll
  for (uint32_t distance = Threads / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

/// Each block sorts one small tile, then drops every key of the input into the gaps between the
/// tile's keys. A running sum of the gaps' counts ranks the tile, and no block waits for another.
template <class Question>
__device__ void rankTile(const Control *control, uint32_t generationOffset, const Question &query,
                         int32_t *result) {
  using Scan = cub::WarpScan<uint32_t>;
  constexpr uint32_t keysPerThread = maxScoresToRank / rankThreads;
  constexpr uint32_t teamThreads = rankThreads / rankTileKeys;
  __shared__ uint64_t unsorted[rankTileKeys];
  __shared__ uint64_t sorted[rankTileKeys];
  // gapCount[p] counts the keys below sorted[p] and not below sorted[p - 1].
  __shared__ uint32_t gapCount[rankTileKeys];
  __shared__ Scan::TempStorage scanStorage;

  const uint32_t thread = threadIdx.x;

  uint32_t orders[keysPerThread];
#pragma unroll
  for (uint32_t i = 0; i < keysPerThread; ++i)
    orders[i] = orderAt(query, i * rankThreads + thread);
  if (thread < rankTileKeys) {
    unsorted[thread] = keyAt(query, blockIdx.x * rankTileKeys + thread);
    gapCount[thread] = 0;
  }
  // After the loads, so that they all wait for memory together.
  if (isPastHalt(control, generationOffset))
    return;
  __syncthreads();

  // A team of threads counts the tile's keys that are below one of them.
  const uint32_t team = thread / teamThreads;
  uint32_t position = 0;
#pragma unroll
  for (uint32_t first = 0; first < rankTileKeys; first += teamThreads)
    position += unsorted[first + thread % teamThreads] < unsorted[team];
  position = sumAcross<teamThreads>(position);
  if (thread % teamThreads == 0)
    sorted[position] = unsorted[team];
  __syncthreads();

  // Survivors arrive sorted, so a tile often spans a narrow range that most keys miss.
  const uint64_t lowest = sorted[0];
  const uint64_t highest = sorted[rankTileKeys - 1];
  uint32_t belowTile = 0;
#pragma unroll
  for (uint32_t i = 0; i < keysPerThread; ++i) {
    uint64_t key = makeKey(orders[i], i * rankThreads + thread);
    if (key < lowest) {
      ++belowTile;
    } else if (key < highest) {
      uint32_t gap = 0;
#pragma unroll
      for (uint32_t step = rankTileKeys / 2; step > 0; step /= 2)
        gap += sorted[gap + step - 1] <= key ? step : 0;
      atomicAdd(&gapCount[gap], 1);
    }
  }
  // Additions to one address take turns, so each warp makes just one.
  belowTile = sumAcross<32>(belowTile);
  if (thread % 32 == 0 && belowTile > 0)
    atomicAdd(&gapCount[0], belowTile);
  __syncthreads();

  // One warp finishes, with two keys to a thread.
  static_assert(rankTileKeys == 2 * 32);
  if (thread >= 32)
    return;
  const uint32_t secondGap = gapCount[2 * thread + 1];
  uint32_t secondRank = 0;
  Scan(scanStorage).InclusiveSum(gapCount[2 * thread] + secondGap, secondRank);
  const uint32_t firstRank = secondRank - secondGap;
  // Padding ranks after all `count` scores, and so after the first k.
  if (firstRank < query.k)
    result[firstRank] = originOf(query, indexOf(sorted[2 * thread]));
  if (secondRank < query.k)
    result[secondRank] = originOf(query, indexOf(sorted[2 * thread + 1]));
}

/// Each block sorts one tile, and writes its best k keys from the tile's own offset on.
template <class Question>
__device__ void sortTile(const Control *control, uint32_t generationOffset, const Question &query,
                         uint64_t *runs) {
  constexpr uint32_t keysPerThread = sortTileKeys / sortThreads;
  using Sort = cub::BlockRadixSort<uint32_t, sortThreads, keysPerThread, uint32_t>;
  __shared__ Sort::TempStorage sortStorage;

  if (isPastHalt(control, generationOffset))
    return;
  const uint32_t tileStart = blockIdx.x * sortTileKeys;

  // The sort is stable and the indices go in ascending, so it need not look at them.
  uint32_t orders[keysPerThread];
  uint32_t indices[keysPerThread];
#pragma unroll
  for (uint32_t i = 0; i < keysPerThread; ++i) {
    indices[i] = tileStart + threadIdx.x * keysPerThread + i;
    orders[i] = orderAt(query, indices[i]);
  }
  Sort(sortStorage).SortBlockedToStriped(orders, indices);

  const uint32_t kept = min(query.k, query.count - tileStart);
#pragma unroll
  for (uint32_t i = 0; i < keysPerThread; ++i) {
    uint32_t position = i * sortThreads + threadIdx.x;
    if (position < kept)
      runs[tileStart + position] = makeKey(orders[i], indices[i]);
  }
}

} // namespace

extern "C" __global__ void __launch_bounds__(rankThreads)
    topkRank(const Control *control, uint32_t generationOffset, Query query, int32_t *result) {
  rankTile(control, generationOffset, query, result);
}

extern "C" __global__ void __launch_bounds__(rankThreads)
    topkRankHalves(const Control *control, uint32_t generationOffset, HalfQuery query,
                   int32_t *result) {
  rankTile(control, generationOffset, query, result);
}

extern "C" __global__ void __launch_bounds__(sortThreads)
    topkSortTiles(const Control *control, uint32_t generationOffset, Query query, uint64_t *runs) {
  sortTile(control, generationOffset, query, runs);
}

extern "C" __global__ void __launch_bounds__(sortThreads)
    topkSortHalves(const Control *control, uint32_t generationOffset, HalfQuery query,
                   uint64_t *runs) {
  sortTile(control, generationOffset, query, runs);
}

/// Run r holds the best k of the `span` scores from r * span on, sorted, at that same offset.
/// A thread takes one key, and ranks it by a binary search in each run of its group. The last
/// merge, which has one group, writes `result`, through `origins` if there are any; the others
/// write `mergedRuns`.
extern "C" __global__ void __launch_bounds__(mergeThreads)
    topkMerge(const Control *control, uint32_t generationOffset, uint32_t count, uint32_t k,
              uint32_t span, const uint64_t *runs, uint64_t *mergedRuns, const int32_t *origins,
              int32_t *result) {
  if (isPastHalt(control, generationOffset))
    return;
  const uint32_t longestRun = min(k, span);
  const uint32_t thread = blockIdx.x * mergeThreads + threadIdx.x;
  const uint32_t ownRun = thread / longestRun;
  const uint32_t ownPosition = thread % longestRun;
  const uint64_t ownOffset = uint64_t{ownRun} * span + ownPosition;
  if (ownOffset >= count)
    return;
  const uint64_t key = runs[ownOffset];
  const uint32_t groupStart = ownRun / mergeFanIn * mergeFanIn * span;

  uint32_t length[mergeFanIn];
  uint32_t below[mergeFanIn];
#pragma unroll
  for (uint32_t run = 0; run < mergeFanIn; ++run) {
    uint32_t start = groupStart + run * span;
    length[run] = start < count ? min(longestRun, count - start) : 0;
    below[run] = 0;
  }

  // The searches go in step, so that their loads wait for memory together. One that has left its
  // run loads the thread's own key, which is not below itself.
  for (uint32_t step = 1U << (31 - __clz(longestRun)); step > 0; step /= 2) {
#pragma unroll
    for (uint32_t run = 0; run < mergeFanIn; ++run) {
      uint32_t probe = below[run] + step - 1;
      uint32_t offset = probe < length[run] ? groupStart + run * span + probe : ownOffset;
      below[run] += runs[offset] < key ? step : 0;
    }
  }

  // A run that was cut at k can understate a rank, but only one that is k or more anyway.
  uint32_t rank = 0;
#pragma unroll
  for (uint32_t smaller : below)
    rank += smaller;
  if (rank >= k)
    return;
  if (result)
    result[rank] = origins ? origins[indexOf(key)] : indexOf(key);
  else
    mergedRuns[groupStart + rank] = key;
}
