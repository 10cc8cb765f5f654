// Non-dominated fronts on the device. In lexicographic order a point is dominated only by earlier
// ones, and its front is one more than the greatest of theirs. So the tiles are settled in turn.
#include "runtime/cuda/FrontsArguments.h"
#include "runtime/cuda/Halt.h"

#include <cub/block/block_scan.cuh>

using evoc::Control;
using evoc::cuda::isPastHalt;
using namespace evoc::cuda::fronts;

namespace {

constexpr uint32_t warpThreads = 32, nearObjectives = 3;

/// The parts of the scratch.
struct Scratch {
  __device__ Scratch(Sizes sizes, int32_t *words)
      : sizes(sizes), limit(words), counts(words + 2), fronts(counts + sizes.points),
        ends(reinterpret_cast<unsigned long long *>(fronts + sizes.points)),
        sorted(reinterpret_cast<int32_t *>(ends + sizes.points)) {}

  __device__ int32_t &key(uint32_t objective, uint32_t place) const {
    return sorted[uint64_t{objective} * sizes.points + place];
  }

  Sizes sizes;
  /// The settled points in the fronts below it are enough, so no greater number is of interest.
  int32_t *limit;
  /// The settled points of each front, and the front of each point so far.
  int32_t *counts, *fronts;
  /// For two objectives: each front's least pair of the second key and the first.
  unsigned long long *ends;
  /// The keys in lexicographic order, with a row for each objective.
  int32_t *sorted;
};

/// A thread's own. One past the end stands for the last, and is never stored.
struct Point {
  __device__ Point(const Scratch &all, uint32_t tile)
      : isReal(tile * tilePoints + threadIdx.x < all.sizes.points),
        place(min(tile * tilePoints + threadIdx.x, all.sizes.points - 1)) {
#pragma unroll
    for (uint32_t objective = 0; objective < nearObjectives; ++objective)
      keys[objective] = objective < all.sizes.objectives ? all.key(objective, place) : 0;
  }

  bool isReal;
  uint32_t place;
  int32_t keys[nearObjectives];
  int32_t front = 0;
};

/// In shared memory.
struct Tile {
  int32_t keys[nearObjectives][tilePoints], fronts[tilePoints];

  /// Every thread must call it.
  __device__ void hold(const Point &point) {
    __syncthreads();
#pragma unroll
    for (uint32_t objective = 0; objective < nearObjectives; ++objective)
      keys[objective][threadIdx.x] = point.keys[objective];
    fronts[threadIdx.x] = point.front;
    __syncthreads();
  }

  /// Whether its point `member`, which comes before `own`, dominates that.
  __device__ bool dominates(const Scratch &all, uint32_t start, uint32_t member,
                            const Point &own) const {
    if (keys[1][member] > own.keys[1] || keys[2][member] > own.keys[2])
      return false;
    bool isLess = keys[0][member] < own.keys[0] || keys[1][member] < own.keys[1] ||
                  keys[2][member] < own.keys[2];
    for (uint32_t objective = nearObjectives; objective < all.sizes.objectives; ++objective) {
      const int32_t theirs = all.key(objective, start + member);
      if (theirs > all.key(objective, own.place))
        return false;
      isLess |= theirs < all.key(objective, own.place);
    }
    return isLess;
  }

  /// Puts `own` behind those of the settled points [first, first + 32) that dominate it.
  __device__ void raise(const Scratch &all, uint32_t start, uint32_t first, Point &own) const {
#pragma unroll 8
    for (uint32_t member = first; member < first + warpThreads; ++member)
      if (fronts[member] >= own.front && dominates(all, start, member, own))
        own.front = fronts[member] + 1;
  }
};

/// Compares each thread's point with the whole of an earlier tile.
__device__ void meetTile(const Scratch &all, Tile &tile, uint32_t earlier, Point &own) {
  Point theirs(all, earlier);
  theirs.front = all.fronts[theirs.place];
  tile.hold(theirs);
  const int32_t limit = *all.limit;
  for (uint32_t first = 0; first < tilePoints && own.isReal && own.front < limit;
       first += warpThreads)
    tile.raise(all, earlier * tilePoints, first, own);
}

/// Compares the points of a tile with each other, once they have met all earlier ones. The warps
/// take turns: each settles its own points, and those after it then meet them.
__device__ void settleTile(const Scratch &all, Tile &tile, uint32_t number, Point &own) {
  const uint32_t start = number * tilePoints, ownFirst = threadIdx.x / warpThreads * warpThreads;
  tile.hold(own);
  uint32_t dominators = 0;
  for (uint32_t member = ownFirst; own.isReal && member < threadIdx.x; ++member)
    dominators |= uint32_t{tile.dominates(all, start, member, own)} << member % warpThreads;
  for (uint32_t first = 0; first < min(tilePoints, all.sizes.points - start);
       first += warpThreads) {
    if (first == ownFirst) {
      // A round's shuffles do not wait for each other, and few rounds are usually needed.
      for (int32_t before = -1; __any_sync(~0U, before != own.front);) {
        before = own.front;
#pragma unroll
        for (uint32_t lane = 0; lane < warpThreads; ++lane) {
          const int32_t theirs = __shfl_sync(~0U, before, lane);
          own.front = dominators >> lane & 1 ? max(own.front, theirs + 1) : own.front;
        }
      }
      tile.fronts[threadIdx.x] = own.front;
    }
    __syncthreads();
    if (first < ownFirst && own.isReal)
      tile.raise(all, start, first, own);
  }
  if (own.isReal) {
    all.fronts[own.place] = own.front;
    atomicAdd(&all.counts[own.front], 1);
  }
  __syncthreads();
}

/// Finds the fewest fronts that hold enough of the `settled` points, if any do.
__device__ void lowerLimit(const Scratch &all, uint32_t settled) {
  using Scan = cub::BlockScan<uint32_t, tilePoints, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  const uint32_t enough = all.sizes.enough;
  if (settled < enough || enough == all.sizes.points)
    return;
  for (uint32_t first = 0, before = 0; before < enough; first += tilePoints) {
    const uint32_t front = first + threadIdx.x;
    const uint32_t count = front < all.sizes.points ? all.counts[front] : 0;
    uint32_t upTo = 0, total = 0;
    Scan(storage).InclusiveSum(count, upTo, total);
    if (before + upTo >= enough && before + upTo - count < enough)
      *all.limit = static_cast<int32_t>(front) + 1;
    before += total;
    __syncthreads();
  }
}

/// True in the block that comes here last, where all that the others did is then complete. No block
/// waits. GpuFunction::arrive has the argument.
__device__ bool isLastToArrive(Control *control) {
  __shared__ bool isLast;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    isLast = atomicInc(&control->arrivals, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  return isLast;
}

} // namespace

/// A thread for each point.
extern "C" __global__ void __launch_bounds__(tilePoints)
    frontsGather(const Control *control, uint32_t generationOffset, Sizes sizes, int32_t *scratch,
                 const int32_t *keys, const int32_t *order) {
  const Scratch all(sizes, scratch);
  const uint32_t place = blockIdx.x * tilePoints + threadIdx.x;
  if (isPastHalt(control, generationOffset) || place >= sizes.points)
    return;
  for (uint32_t objective = 0; objective < sizes.objectives; ++objective)
    all.key(objective, place) = keys[uint64_t{objective} * sizes.points + order[place]];
  all.fronts[place] = all.counts[place] = 0;
  all.ends[place] = ~0ULL;
  if (place == 0)
    *all.limit = static_cast<int32_t>(sizes.points);
}

/// One block, for at most two objectives. The fronts' ends are in order, and a point is dominated
/// by a front if it comes after that front's end. So a binary search stands for all earlier tiles.
extern "C" __global__ void __launch_bounds__(tilePoints)
    frontsSweep(const Control *control, uint32_t generationOffset, Sizes sizes, int32_t *scratch) {
  __shared__ Tile tile;
  __shared__ int32_t frontCount;
  if (isPastHalt(control, generationOffset))
    return;
  const Scratch all(sizes, scratch);
  if (threadIdx.x == 0)
    frontCount = 0;
  for (uint32_t number = 0; number * tilePoints < sizes.points; ++number) {
    __syncthreads();
    Point own(all, number);
    const unsigned long long pair =
        (uint64_t{static_cast<uint32_t>(own.keys[1])} << 32 | static_cast<uint32_t>(own.keys[0])) ^
        0x8000000080000000;
    for (int32_t end = frontCount; own.front < end;) {
      const int32_t middle = own.front + (end - own.front) / 2;
      if (all.ends[middle] < pair)
        own.front = middle + 1;
      else
        end = middle;
    }
    settleTile(all, tile, number, own);
    if (own.isReal) {
      atomicMin(&all.ends[own.front], pair);
      atomicMax(&frontCount, own.front + 1);
    }
  }
  lowerLimit(all, sizes.points);
}

/// A block for each tile of the stage and each slice of the earlier tiles. The last to finish
/// settles the stage.
extern "C" __global__ void __launch_bounds__(tilePoints)
    frontsSettle(Control *control, uint32_t generationOffset, Sizes sizes, int32_t *scratch,
                 Stage stage) {
  __shared__ Tile tile;
  if (isPastHalt(control, generationOffset))
    return;
  const Scratch all(sizes, scratch);
  Point met(all, stage.firstTile + blockIdx.x / stage.slices);
  // The latest first: they have the greatest fronts, which spares most comparisons with the others.
  for (uint32_t back = blockIdx.x % stage.slices; back < stage.firstTile; back += stage.slices)
    meetTile(all, tile, stage.firstTile - 1 - back, met);
  if (met.isReal && met.front > 0)
    atomicMax(&all.fronts[met.place], met.front);
  if (!isLastToArrive(control))
    return;
  for (uint32_t number = stage.firstTile; number < stage.endTile; ++number) {
    Point own(all, number);
    own.front = all.fronts[own.place];
    for (uint32_t earlier = number; earlier-- > stage.firstTile;)
      meetTile(all, tile, earlier, own);
    settleTile(all, tile, number, own);
  }
  lowerLimit(all, min(stage.endTile * tilePoints, sizes.points));
}

/// A thread for each point.
extern "C" __global__ void __launch_bounds__(tilePoints)
    frontsFinish(const Control *control, uint32_t generationOffset, Sizes sizes, int32_t *scratch,
                 const int32_t *order, int32_t *result) {
  const Scratch all(sizes, scratch);
  const uint32_t place = blockIdx.x * tilePoints + threadIdx.x;
  if (!isPastHalt(control, generationOffset) && place < sizes.points)
    result[order[place]] = min(all.fronts[place], *all.limit);
}
