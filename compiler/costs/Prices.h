// What the compiler takes things to cost. The unit is one simple instruction, on a vector or a
// warp, and the prices need only rank the choices.
#ifndef EVOC_COMPILER_COSTS_PRICES_H
#define EVOC_COMPILER_COSTS_PRICES_H

#include <bit>
#include <cstdint>

namespace evoc::costs {

// Arithmetic. A block of Philox gives four draws, and a fold joins the lanes of a reduction.
constexpr double divisionWork = 4, functionWork = 20, randomBlockWork = 100, foldWork = 10;

/// A guess at how often a loop of unknown length runs its body.
constexpr double usualTrips = 16;
/// A greater bound on a loop's passes says little of how many it makes.
constexpr int64_t mostKnownTrips = 1 << 16;
/// Lanes stay in a loop or a branch for as long as any of them needs to. A guess at the factor.
constexpr double divergence = 2;
/// A long sweep inside a spread loop works on one vector at a time, and crowds the cache with a row
/// for each lane. On Zen it takes about so much longer than its instructions would.
constexpr double longSweepAcrossLanes = 1.3;
/// The same for a rollout with lanes along its small layers, each of which waits for the last.
constexpr double rolloutInTurn = 1.5;
/// Each term of a product of two vectors waits for the one before, for as long as so many take.
constexpr double loneTermWork = 8;
/// A pass of no more than this overlaps with the next ones, and so waits for nothing.
constexpr double briefPassWork = 12;
/// A loop that cannot take longer than this looks just once whether the run has been abandoned.
constexpr double uninterruptedWork = 1 << 22;
/// For one of this little, even that look would cost too much.
constexpr double unwatchedWork = 2048;

/// Of a bitonic network, each of which compares every element once.
constexpr int64_t sortingStages(int64_t count) {
  const int64_t levels = std::bit_width(static_cast<uint64_t>(count - 1));
  return levels * (levels + 1) / 2;
}

/// A CPU's lane sorts up to so many elements in registers; and a GPU's thread, though others might
/// have shared the sort.
constexpr int64_t longestUnrolledSort = 32, longestUnsharedSort = 8;
/// A longer sort of one lane goes through memory, and takes so much longer than its comparisons.
constexpr double loopedSortFactor = 8;

/// What costs up to this is computed again rather than stored and loaded.
constexpr double storeAndLoadWork = 4;
/// What costs up to this is computed always rather than skipped.
constexpr double branchWork = 512;
/// What one worker does in about the time that it takes to start a kernel.
constexpr double kernelStartWork = 8192;
/// A pass of a loop with less than this would spend more on starting kernels than it could gain
/// from more workers.
constexpr double sharedPassWork = 8 * kernelStartWork;

/// A scatter of fewer elements is not worth sharing out.
constexpr int64_t sharedScatterElements = 1 << 18;
/// A GPU's thread takes longer over so many updates than the launches of a sort do.
constexpr int64_t sharedScatterUpdates = 512;
/// So do the threads of up to so many rows of a map, if each has so many updates for every row.
constexpr int64_t mostRowsOfSharedScatter = 256, sharedUpdatesPerRow = 16;

/// From this length on, a worker's lanes take a row along its length.
constexpr int64_t wideRow = 9;
/// A product takes so many rows at a time, if they share its right operand.
constexpr int64_t productRows = 4;
/// So many rows keep the workers busy by themselves.
constexpr int64_t manyRows = 32;
/// A few rows of this length are worth sharing out along their length.
constexpr int64_t longRow = 1 << 14;

/// For each lane of a CPU's gather. Of 1, 2, 3 and 5, 2 and 3 gave the fastest kernels on Zen.
constexpr double gatherWorkPerLane = 2;
/// The same where the lanes' elements are evenly spaced, and where each lane takes a run of them.
constexpr double stridedWorkPerLane = 1.75, runWorkPerLane = 0.625;

/// What a CPU's first cache holds, and what each lane can keep in the second. A vector costs so
/// much to bring from there, and from further away.
constexpr int64_t firstCacheBytes = 40 << 10, mostBytesPerLane = 10 << 10;
constexpr double secondCacheWork = 4, lastCacheWork = 12;

// Waits on a GPU, where an instruction takes about two cycles. A launch that waits for another
// takes 1.3 us on an H100. The rest are estimates: of handing over to a launch's last block, of a
// row's and of a step's wait for memory, and of a barrier.
constexpr double launchDelay = 1000, handoverDelay = 600, passDelay = 300, memoryDelay = 100,
                 barrierDelay = 15;
/// A warp waits for memory at every few wide rows, however little it does. With so many it waits
/// for as long as two launches take.
constexpr double wideRowsPerTwoLaunches = 32;
/// A multiprocessor issues for so many warps at once.
constexpr int64_t warpsAtOnce = 4;
/// With fewer warps than this a large GPU is waiting for operands, and more would take no longer.
constexpr int64_t fillingWarps = 2048;
/// What a thread spends on finding its row, and on the keys of its draws.
constexpr double threadStartWork = 30;
/// Of a large GPU, and the warps that each usually holds.
constexpr int64_t multiprocessors = 128, residentWarps = 32;
/// A step's wait for shared memory; and an access of a warp whose threads each have a row, there
/// and in the GPU's own memory.
constexpr double sharedMemoryDelay = 15, sharedApartWork = 3, apartWork = 16;
/// One block sorts so many scores in the time of a launch. An estimate.
constexpr double scoresPerLaunchDelay = 400;
/// Of a conditional graph node, besides the launch that decides it. An estimate.
constexpr double conditionDelay = 2000;

} // namespace evoc::costs

#endif
