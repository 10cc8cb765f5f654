// A stable radix sort of many scores, from the lowest byte up. Each pass is two launches: the
// blocks count the digits of their stretches, and then each moves its keys to where the counts put
// them. No block waits for another.
#include "runtime/cuda/Halt.h"
#include "runtime/cuda/TopKKeys.h"

#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

using evoc::Control;
using evoc::cuda::isPastHalt;
using namespace evoc::cuda::topk;

namespace {

/// One block's whole tiles of the keys. The first pass has none yet, and reads the scores.
struct Stretch {
  __device__ Stretch(const Query &query, const uint64_t *keys) : rest(query), keys(keys) {
    const uint32_t tiles = (rest.count + sortTileKeys - 1) / sortTileKeys;
    const uint64_t length = uint64_t{(tiles + gridDim.x - 1) / gridDim.x} * sortTileKeys;
    first = min(blockIdx.x * length, uint64_t{rest.count});
    end = min(first + length, uint64_t{rest.count});
  }

  /// Past the end, one that sorts last.
  __device__ uint64_t keyAt(uint32_t place) const {
    if (!keys)
      return makeKey(rest.orderAt(place), place);
    return keys[min(place, end - 1)] | (place < end ? 0 : ~uint64_t{0});
  }

  Rest rest;
  const uint64_t *keys;
  uint32_t first, end;
};

__device__ uint32_t digitOf(uint32_t order, uint32_t shift) { return (order >> shift) % digits; }

} // namespace

/// `table` gets a row of counts from each block.
extern "C" __global__ void __launch_bounds__(digits)
    radixCount(const Control *control, uint32_t generationOffset, Query query, uint32_t shift,
               const uint64_t *keys, uint32_t *table) {
  __shared__ uint32_t counts[digits];
  if (isPastHalt(control, generationOffset))
    return;
  const Stretch own(query, keys);
  counts[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll 4
  for (uint32_t place = own.first + threadIdx.x; place < own.end; place += digits)
    atomicAdd(&counts[digitOf(own.keyAt(place) >> 32, shift)], 1);
  __syncthreads();
  table[blockIdx.x * digits + threadIdx.x] = counts[threadIdx.x];
}

/// The last pass writes the indices of the first k to `result`, and the others keys to `moved`.
extern "C" __global__ void __launch_bounds__(digits)
    radixMove(const Control *control, uint32_t generationOffset, Query query, uint32_t shift,
              const uint64_t *keys, const uint32_t *table, uint64_t *moved, uint32_t *result) {
  constexpr uint32_t keysPerThread = sortTileKeys / digits;
  using Sort = cub::BlockRadixSort<uint32_t, digits, keysPerThread, uint32_t>;
  using Scan = cub::BlockScan<uint32_t, digits, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Sort::TempStorage sortStorage;
  __shared__ Scan::TempStorage scanStorage;
  // For each digit: its keys in the tile, and how far they lie from their places in the whole.
  __shared__ uint32_t counts[digits], distances[digits];
  if (isPastHalt(control, generationOffset))
    return;
  const Stretch own(query, keys);
  if (own.first == own.end)
    return;

  uint32_t total = 0, inEarlierBlocks = 0, next = 0;
#pragma unroll 16
  for (uint32_t block = 0; block < gridDim.x; ++block) {
    const uint32_t count = table[block * digits + threadIdx.x];
    total += count;
    inEarlierBlocks += block < blockIdx.x ? count : 0;
  }
  Scan(scanStorage).ExclusiveSum(total, next);
  next += inEarlierBlocks;

  for (uint32_t start = own.first; start < own.end; start += sortTileKeys) {
    counts[threadIdx.x] = 0;
    __syncthreads();
    uint32_t orders[keysPerThread], indices[keysPerThread];
#pragma unroll
    for (uint32_t i = 0; i < keysPerThread; ++i) {
      const uint64_t key = own.keyAt(start + threadIdx.x * keysPerThread + i);
      orders[i] = key >> 32;
      indices[i] = indexOf(key);
      atomicAdd(&counts[digitOf(orders[i], shift)], 1);
    }
    // In order within the tile, neighbouring threads mostly write neighbouring keys.
    Sort(sortStorage).SortBlockedToStriped(orders, indices, shift, shift + digitBits);
    __syncthreads();
    uint32_t inTile = 0;
    Scan(scanStorage).ExclusiveSum(counts[threadIdx.x], inTile);
    distances[threadIdx.x] = next - inTile;
    next += counts[threadIdx.x];
    __syncthreads();
#pragma unroll
    for (uint32_t i = 0; i < keysPerThread; ++i) {
      const uint32_t position = i * digits + threadIdx.x;
      const uint32_t place = position + distances[digitOf(orders[i], shift)];
      if (start + position >= own.end)
        break;
      if (!result)
        moved[place] = makeKey(orders[i], indices[i]);
      else if (place < query.k)
        result[place] = own.rest.originOf(indices[i]);
    }
  }
}
