// Chooses whether a thread, a warp or a block takes a row, and which sweeps its threads share.
#include "compiler/costs/KernelCosts.h"
#include "compiler/transforms/Passes.h"

#include <numeric>

using namespace mlir;
using namespace evoc::kernel;
using evoc::costs::fillingWarps;

namespace evoc::transforms {

#define GEN_PASS_DEF_SCHEDULECUDAPASS
#include <compiler/transforms/Passes.h.inc>

/// One, if the locals of more would not fit in shared memory, or too few warps would be left.
static int64_t chooseRowsPerWarp(RowsOp rows, const costs::Spreading &spreading) {
  constexpr int64_t mostLocalBytes = 2 << 10;
  return rows.getLocalBytes() > mostLocalBytes || rows.getCount() < fillingWarps
             ? 1
             : std::gcd<int64_t>(costs::cheapestRowBlock(rows, spreading), rows.getCount());
}

/// A power of two, with which the row is done soonest.
static int64_t chooseWarpsPerRow(RowsOp rows) {
  const int64_t most = std::min<int64_t>(16, 2 * fillingWarps / rows.getCount());
  int64_t best = 1;
  for (int64_t warps = 2; warps <= most; warps *= 2)
    if (costs::estimateRowDelay(rows, warps) < costs::estimateRowDelay(rows, best))
      best = warps;
  return best;
}

static void dealToThreads(RowsOp rows, bool isUnfused) {
  constexpr int64_t usualThreadsPerBlock = 128;
  costs::Spreading spreading =
      costs::cheapestSpreading(rows, {.perInstruction = warpThreads,
                                      .sweepGranule = warpThreads * partsPerThread,
                                      .scatteredCost = warpThreads,
                                      .leastPasses = 1,
                                      .leastExtent = costs::wideRow,
                                      .delayInPasses = fillingWarps});
  // Rows in lanes of their own are just threads.
  llvm::erase(spreading.loops, rows);
  for (Operation *sweep : spreading.loops)
    cast<SweepOp>(sweep).setSpread(partsPerThread);
  rows.setStep(chooseRowsPerWarp(rows, spreading));
  const int64_t perRow = spreading.loops.empty() ? 1 : warpThreads * chooseWarpsPerRow(rows);
  const int64_t threads = llvm::alignTo(rows.getCount() / rows.getStep() * perRow, warpThreads);
  rows.setShapeAttr(BlockShapeAttr::get(
      rows.getContext(), perRow,
      perRow > warpThreads ? 1 : std::min(usualThreadsPerBlock, threads) / perRow,
      threads >= fillingWarps * warpThreads || isUnfused));
}

EVOC_PASS(ScheduleCudaPass) {
  getOperation().walk(expandSort);
  getOperation().walk([&](RowsOp rows) { dealToThreads(rows, getOperation().getUnfused()); });
}

} // namespace evoc::transforms
