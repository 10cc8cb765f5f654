// Deals each kernel's rows and sweeps to the lanes of a vector, and may split its body into phases.
// Guarantees that the rows in a step depend on the number of lanes alone.
#include "compiler/transforms/schedule/ScheduleCpu.h"

#include "compiler/analysis/Strides.h"
#include "compiler/costs/KernelCosts.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/fusion/Probes.h"
#include "compiler/transforms/schedule/RowPhases.h"
#include "runtime/plan/Plan.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::transforms {

#define GEN_PASS_DEF_SCHEDULECPUPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

constexpr std::array<int64_t, 2> allWidths{8, 16};
constexpr int64_t rowsInPhases = 16;
// Phases make more code, so they must promise to cost at most this share. Those that prefetch may
// cost as much more.
constexpr double mostCostOfPhases = 0.98;
/// Enough independent chains to hide the latency of a polynomial, and on Zen that of Philox.
constexpr int64_t usualVectors = 4;

class CpuScheduler {
public:
  CpuScheduler(RowsOp rows, int64_t width)
      : rows(rows), width(width), isUnfused(rows->getParentOfType<ProgramOp>().getUnfused()),
        plain(spreadingOf(rows)), step(costs::cheapestRowBlock(rows, plain)) {
    if (step > 1)
      return;
    if (gainsByPhases())
      step = rowsInPhases;
    else if (llvm::is_contained(plain.loops, rows))
      step = width * vectorsInStep(rows, /*doublesDraws=*/false);
  }

  int64_t rowsInStep() const { return step; }

  void write(bool doublesDraws) {
    rows.setStep(step);
    recycleTemporaries();
    if (!phases)
      return spread(plain, doublesDraws);
    SmallVector<BlockOp> blocks{phases.release()};
    if (const int64_t rest = rows.getCount() % step)
      blocks.push_back(splitIntoPhases(rows, rest).release());
    rows.getBody()->clear();
    for (BlockOp block : blocks) {
      block->moveBefore(rows.getBody(), rows.getBody()->end());
      spread(spreadingOf(block), doublesDraws);
    }
  }

private:
  costs::Spreading spreadingOf(Operation *loop) const {
    const auto lanes = static_cast<double>(width);
    return costs::cheapestSpreading(loop, {.perInstruction = width,
                                           .sweepGranule = width,
                                           .scatteredCost = costs::gatherWorkPerLane * lanes,
                                           .stridedCost = costs::stridedWorkPerLane * lanes,
                                           .tiledCost = costs::runWorkPerLane * lanes,
                                           .divergence = costs::divergence,
                                           .longSweep = costs::longSweepAcrossLanes,
                                           .leastPasses = 3});
  }

  void recycleTemporaries() {
    if (rows.getCount() <= step)
      return;
    for (BufferOp buffer : rowTemporariesOf(rows))
      if (probeNumbersOf(buffer).empty() &&
          llvm::all_of(buffer->getUsers(), [&](Operation *user) { return rows->isAncestor(user); }))
        buffer.setRecycled(true);
  }

  /// If so, it keeps them.
  bool gainsByPhases() {
    if (rows.getCount() < 2 * rowsInPhases || isUnfused)
      return false;
    OwningOpRef<BlockOp> block = splitIntoPhases(rows, rowsInPhases);
    if (!block)
      return false;
    const double share = spreadingOf(*block).cost / rowsInPhases / (plain.cost / rows.getCount());
    if (share <= (evo::holds<PrefetchOp>(*block) ? 1 / mostCostOfPhases : mostCostOfPhases))
      phases = std::move(block);
    return static_cast<bool>(phases);
  }

  int64_t vectorsInStep(Operation *loop, bool doublesDraws) const {
    if (isUnfused)
      return 1;
    if (!holdsLoops(loop))
      return (doublesDraws && evo::holds<DrawOp>(loop) ? 2 : 1) * usualVectors;
    if (!isProductLoop(loop))
      return 1;
    // A product's totals, for all the rows of a step, then take half of the registers. Gathers
    // need the rest.
    bool isWide = false;
    bodyOf(loop).walk([&](SweepOp sweep) {
      isWide |= llvm::any_of(sweep.getResultTypes(), [](Type type) { return type.isF64(); });
    });
    Strides strides(loop);
    const bool gathers = evo::holds(loop, [&](Operation *op) {
      auto load = dyn_cast<LoadOp>(op);
      return load && strides.of(load.getIndex()) != 0 && strides.of(load.getIndex()) != 1;
    });
    const int64_t rowBlock = isa<SweepOp>(loop) && step == 1 && !gathers ? 1 : 4;
    return std::clamp<int64_t>(width / rowBlock / (isWide ? 2 : 1), 1, mostSpread);
  }

  void tileSweeps(Operation *loop) const {
    Strides strides(loop);
    // Runs that lie a multiple of this apart push each other out of the first-level cache.
    constexpr int64_t conflictBytes = 1024, usualTile = 4;
    auto conflicts = [&](Operation *op) {
      auto load = dyn_cast<LoadOp>(op);
      return load && strides.of(load.getIndex()).value_or(1) * elementBytes(load.getType()) %
                             conflictBytes ==
                         0;
    };
    bodyOf(loop).walk([&](SweepOp sweep) {
      if (const RunAccesses runs = findRuns(sweep, strides); !runs.empty())
        sweep.setTile(sweep.hasProduct() && llvm::any_of(runs, conflicts) ? width : usualTile);
    });
  }

  void spread(const costs::Spreading &spreading, bool doublesDraws) {
    for (Operation *loop : spreading.loops) {
      loop->walk(expandSort);
      if (!isUnfused)
        tileSweeps(loop);
      if (auto sweep = dyn_cast<SweepOp>(loop))
        sweep.setSpread(vectorsInStep(sweep, doublesDraws));
      else
        rows.setSpread(true);
    }
  }

  RowsOp rows;
  int64_t width;
  bool isUnfused;
  costs::Spreading plain;
  int64_t step;
  OwningOpRef<BlockOp> phases;
};

} // namespace

int64_t largestRowGranule(RowsOp rows) {
  int64_t largest = CudaCode::rowGranule;
  for (int64_t width : allWidths)
    largest = std::max(largest, CpuScheduler(rows, width).rowsInStep());
  return largest;
}

EVOC_PASS(ScheduleCpuPass) {
  if (!llvm::is_contained(allWidths, lanes)) {
    getOperation().emitError("a vector has 8 or 16 lanes");
    return signalPassFailure();
  }
  for (Operation *step : stepsOf(getOperation()))
    if (auto rows = dyn_cast<RowsOp>(step))
      CpuScheduler(rows, lanes).write(doublesDraws);
}

} // namespace evoc::transforms
