// Top-k on the device, by counting and by merging. CudaLibrary.cpp chooses among these kernels and
// those of RadixSort.cu.
#include "runtime/cuda/Halt.h"
#include "runtime/cuda/TopKKeys.h"

#include <cub/block/block_radix_sort.cuh>
#include <cub/warp/warp_scan.cuh>

using evoc::Control;
using evoc::cuda::isPastHalt;
using namespace evoc::cuda::topk;

namespace {

/// Over each aligned group of that many threads. The whole warp must call it.
template <uint32_t Threads> __device__ uint32_t sumAcross(uint32_t value) {
#pragma unroll
  for (uint32_t distance = Threads / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

/// How many of the places [0, count) go before, if those that do come first.
template <class Test> __device__ uint32_t countBefore(uint32_t count, Test goesBefore) {
  uint32_t low = 0;
  while (low < count) {
    const uint32_t middle = low + (count - low) / 2;
    if (goesBefore(middle))
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}

} // namespace

/// Each block sorts one small tile, then drops every key of the input into the gaps between the
/// tile's keys. A running sum of the gaps' counts ranks the tile, and no block waits for another.
extern "C" __global__ void __launch_bounds__(rankThreads)
    topkRank(const Control *control, uint32_t generationOffset, Query query, uint32_t *result) {
  using Scan = cub::WarpScan<uint32_t>;
  constexpr uint32_t keysPerThread = maxScoresToRank / rankThreads;
  constexpr uint32_t teamThreads = rankThreads / rankTileKeys;
  __shared__ uint64_t unsorted[rankTileKeys];
  __shared__ uint64_t sorted[rankTileKeys];
  // gapCount[p] counts the keys below sorted[p] and not below sorted[p - 1].
  __shared__ uint32_t gapCount[rankTileKeys];
  __shared__ Scan::TempStorage scanStorage;

  const uint32_t thread = threadIdx.x, own = blockIdx.x * rankTileKeys + thread;
  // The second sort of wide scores would read an order that the first has not written.
  if (query.orderAddress && isPastHalt(control, generationOffset))
    return;
  const Rest scores(query);

  uint32_t orders[keysPerThread];
#pragma unroll
  for (uint32_t i = 0; i < keysPerThread; ++i)
    orders[i] = scores.orderAt(i * rankThreads + thread);
  if (thread < rankTileKeys) {
    unsorted[thread] = makeKey(scores.orderAt(own), own);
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
    result[firstRank] = scores.originOf(indexOf(sorted[2 * thread]));
  if (secondRank < query.k)
    result[secondRank] = scores.originOf(indexOf(sorted[2 * thread + 1]));
}

/// Each block sorts one tile, and writes its best k keys from the tile's own offset on.
extern "C" __global__ void __launch_bounds__(sortThreads)
    topkSortTiles(const Control *control, uint32_t generationOffset, Query query, uint64_t *runs) {
  constexpr uint32_t keysPerThread = sortTileKeys / sortThreads;
  using Sort = cub::BlockRadixSort<uint32_t, sortThreads, keysPerThread, uint32_t>;
  __shared__ Sort::TempStorage sortStorage;

  if (isPastHalt(control, generationOffset))
    return;
  const Rest rest(query);
  const uint32_t tileStart = blockIdx.x * sortTileKeys;
  if (tileStart >= rest.count)
    return;

  // The sort is stable and the indices go in ascending, so it need not look at them.
  uint32_t orders[keysPerThread];
  uint32_t indices[keysPerThread];
#pragma unroll
  for (uint32_t i = 0; i < keysPerThread; ++i) {
    indices[i] = tileStart + threadIdx.x * keysPerThread + i;
    orders[i] = rest.orderAt(indices[i]);
  }
  Sort(sortStorage).SortBlockedToStriped(orders, indices);

  const uint32_t kept = min(query.k, rest.count - tileStart);
#pragma unroll
  for (uint32_t i = 0; i < keysPerThread; ++i) {
    uint32_t position = i * sortThreads + threadIdx.x;
    if (position < kept)
      runs[tileStart + position] = makeKey(orders[i], indices[i]);
  }
}

/// Run r holds the best k of the `span` scores from r * span on, sorted, at that same offset.
/// A thread takes one key, and ranks it by a binary search in each run of its group. The last
/// merge, which has one group, writes `result`; the others write `mergedRuns`.
extern "C" __global__ void __launch_bounds__(mergeThreads)
    topkMerge(const Control *control, uint32_t generationOffset, Query query, uint32_t span,
              const uint64_t *runs, uint64_t *mergedRuns, uint32_t *result) {
  if (isPastHalt(control, generationOffset))
    return;
  const Rest rest(query);
  const uint32_t count = rest.count, k = query.k;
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
    result[rank] = rest.originOf(indexOf(key));
  else
    mergedRuns[groupStart + rank] = key;
}

/// Each block writes the first index of its share at which the scores fall out of order.
extern "C" __global__ void __launch_bounds__(prefixThreads)
    topkFindPrefix(const Control *control, uint32_t generationOffset, Query query, uint32_t *ends) {
  __shared__ uint32_t end;
  if (isPastHalt(control, generationOffset))
    return;
  if (threadIdx.x == 0)
    end = query.count;
  __syncthreads();
  for (uint32_t index = 1 + blockIdx.x * prefixThreads + threadIdx.x; index < query.count;
       index += prefixBlocks * prefixThreads) {
    if (wholePlaceAt(query, index) < wholePlaceAt(query, index - 1)) {
      atomicMin(&end, index);
      break;
    }
  }
  __syncthreads();
  if (threadIdx.x == 0)
    ends[blockIdx.x] = end;
}

/// Merges the prefix with the best of the rest, whose indices are `sorted`. A thread takes one of
/// the first k of either, and searches the other. The prefix has the lower indices, so it wins
/// ties.
extern "C" __global__ void __launch_bounds__(mergeThreads)
    topkMergePrefix(const Control *control, uint32_t generationOffset, Query query,
                    const uint32_t *sorted, uint32_t *result) {
  if (isPastHalt(control, generationOffset))
    return;
  const uint32_t length = prefixLength(query.prefixAddress);
  const uint32_t ofPrefix = min(length, query.k), ofRest = min(query.count - length, query.k);
  const uint32_t thread = blockIdx.x * mergeThreads + threadIdx.x;
  if (thread >= ofPrefix + ofRest)
    return;
  const uint32_t index = thread < ofPrefix ? thread : sorted[thread - ofPrefix];
  const uint64_t own = wholePlaceAt(query, index);
  auto isLessInRest = [&](uint32_t other) { return wholePlaceAt(query, sorted[other]) < own; };
  auto isNoMoreInPrefix = [&](uint32_t other) { return wholePlaceAt(query, other) <= own; };
  const uint32_t rank = thread < ofPrefix
                            ? thread + countBefore(ofRest, isLessInRest)
                            : thread - ofPrefix + countBefore(ofPrefix, isNoMoreInPrefix);
  if (rank < query.k)
    result[rank] = index;
}
