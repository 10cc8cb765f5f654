// Chooses whether a thread, a warp or a block takes a row, and which sweeps its threads share.
#include "compiler/analysis/Strides.h"
#include "compiler/costs/CudaCosts.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/schedule/RowThreads.h"

#include <numeric>

using namespace mlir;
using namespace evoc::kernel;
using evoc::costs::fillingWarps;

namespace evoc::transforms {

#define GEN_PASS_DEF_SCHEDULECUDAPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

constexpr int64_t usualThreadsPerBlock = 128, mostThreadsPerRow = 512;

/// One, if the locals of more would not fit in shared memory, or too few warps would be left.
int64_t chooseRowsPerWarp(RowsOp rows, const costs::Spreading &spreading) {
  constexpr int64_t mostLocalBytes = 2 << 10;
  return rows.getLocalBytes() > mostLocalBytes || rows.getCount() < fillingWarps
             ? 1
             : std::gcd<int64_t>(costs::cheapestRowBlock(rows, spreading), rows.getCount());
}

/// The quickest number of threads for a row, in a range. It is 0 if they would share no sweep.
struct Sharing {
  RowThreads kernel;
  int64_t threads = 0;
  double time = INFINITY;

  void tryRange(int64_t least, int64_t most) {
    constexpr int64_t mostSharedBytes = 4 * usualLocalBytes;
    // Fewer threads must be worth what the estimates leave out, and so must more than a warp.
    constexpr double worthwhileShare = 0.9;
    RowsOp rows = kernel.rows();
    const bool isWithinWarp = most <= warpThreads;
    for (int64_t count = isWithinWarp ? most : least;
         !kernel.spreading().loops.empty() && count >= least && count <= most;
         count = isWithinWarp ? count / 2 : count * 2) {
      kernel.spreadOver(count);
      const double own = costs::estimateLaunchTime(rows, count);
      const int64_t sharedBytes =
          usualThreadsPerBlock / count * rows.getStep() * rows.getSharedBytes();
      if (threads == 0 || (own < worthwhileShare * time && sharedBytes <= mostSharedBytes)) {
        threads = count;
        time = own;
      }
    }
  }
};

void setShape(RowsOp rows, RowThreads &kernel, int64_t perRow, bool isUnfused) {
  const int64_t threads =
      llvm::alignTo(kernel.rows().getCount() / kernel.rows().getStep() * perRow, warpThreads);
  kernel.moveInto(rows, BlockShapeAttr::get(rows.getContext(), perRow,
                                            perRow > warpThreads
                                                ? 1
                                                : std::min(usualThreadsPerBlock, threads) / perRow,
                                            threads >= fillingWarps * warpThreads || isUnfused));
}

void dealToThreads(RowsOp rows, StringRef way, bool isUnfused) {
  // The driver reserves more than this for every thread that the GPU holds.
  constexpr int64_t mostStackBytes = 512;
  const costs::Spreading usual = costs::cheapestSpreading(rows, warpLaneCounts());
  const bool prefersThreads = usual.loops.empty() || usual.loops.front() == rows;
  Sharing warp{RowThreads(rows, /*isForBlock=*/false)};
  if (way == "thread" && (prefersThreads || rows.getLocalBytes() <= mostStackBytes))
    return setShape(rows, warp.kernel, 1, isUnfused);

  if (way == "block" || (way != "warp" && rows.getCount() <= fillingWarps)) {
    Sharing block{RowThreads(rows, /*isForBlock=*/true)};
    if (!rows.takesRange() && !rows.getLive())
      block.kernel.sliceLongRows();
    block.kernel.shareScatters();
    block.tryRange(2 * warpThreads, mostThreadsPerRow);
    double rival = costs::estimateLaunchTime(warp.kernel.rows(), 1);
    if (!prefersThreads && !warp.kernel.spreading().loops.empty()) {
      warp.kernel.spreadOver(warpThreads);
      rival = costs::estimateLaunchTime(warp.kernel.rows(), warpThreads);
    }
    // A block's barriers are the least certain of the estimates, and keep it out of most joins.
    if (block.threads > 0 && (way == "block" || 1.25 * block.time + costs::memoryDelay < rival))
      return setShape(rows, block.kernel, block.threads, isUnfused);
  }
  if (prefersThreads && way != "warp")
    return setShape(rows, warp.kernel, 1, isUnfused);
  warp.kernel.rows().setStep(chooseRowsPerWarp(warp.kernel.rows(), warp.kernel.spreading()));
  // With more than two steps, the threads of a warp would read too many short pieces of memory.
  int64_t least = partsPerThread;
  for (Operation *sweep : warp.kernel.spreading().loops)
    least = std::max<int64_t>(
        least, llvm::PowerOf2Ceil(llvm::divideCeil(extentOf(sweep), 2 * partsPerThread)));
  warp.tryRange(std::min(least, warpThreads), warpThreads);
  setShape(rows, warp.kernel, std::max<int64_t>(warp.threads, 1), isUnfused);
}

} // namespace

EVOC_PASS(ScheduleCudaPass) {
  ProgramOp program = getOperation();
  program.walk([](SortOp sort) { expandSort(sort, costs::longestUnsharedSort); });
  for (Operation *step : stepsOf(program))
    if (auto rows = dyn_cast<RowsOp>(step))
      dealToThreads(rows, way, program.getUnfused());
}

} // namespace evoc::transforms
