#include "compiler/costs/CudaCosts.h"

#include "compiler/analysis/Strides.h"
#include "compiler/costs/KernelCosts.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::costs {
namespace {

/// Of one step of rows: the instructions of each of its threads, and its time on an idle GPU.
struct RowTime {
  double work = 0, delay = 0;
};

class RowTimer {
public:
  RowTimer(RowsOp rows, int64_t threads, bool isInSharedMemory)
      : rows(rows), acrossRows(rows), threads(threads),
        wait(isInSharedMemory ? sharedMemoryDelay : memoryDelay),
        apart(isInSharedMemory ? sharedApartWork : apartWork),
        barriers(threads > warpThreads ? 2 * barrierDelay : 0) {}

  RowTime total() {
    const RowTime one = timeOf(*rows.getBody());
    return {threadStartWork + one.work * rows.getStep(), one.delay * rows.getStep()};
  }

private:
  RowTime timeOf(Block &body) {
    RowTime time;
    for (Operation &op : body) {
      const RowTime own = timeOf(&op);
      time.work += own.work;
      time.delay += own.delay;
    }
    return time;
  }

  RowTime timeOf(Operation *op) {
    if (isSpreadSweep(op))
      return timeOfSpread(cast<SweepOp>(op));
    if (op->getNumRegions() > 0) {
      RowTime pass = timeOf(bodyOf(op));
      // Each update of a scatter waits for the memory of the one before.
      if (auto sweep = dyn_cast<SweepOp>(op); sweep && sweep.getOrdered() && !holdsLoops(sweep))
        pass.delay += wait;
      return {tripsOf(op) * pass.work,
              tripsOf(op) * (pass.delay + (isa<WhileOp>(op) ? barriers : 0))};
    }
    auto load = dyn_cast<LoadOp>(op);
    auto store = dyn_cast<StoreOp>(op);
    // A lone draw has a block of Philox to itself.
    if (isa<DrawOp>(op) && !isa<SweepOp>(op->getParentOp()))
      return {randomBlockWork / 2, randomBlockWork / 2};
    if (!load && !store)
      return {estimateWork(op), estimateWork(op)};
    Value buffer = load ? load.getBuffer() : store.getBuffer();
    const std::optional<int64_t> stride = acrossRows.of(load ? load.getIndex() : store.getIndex());
    const bool isApart =
        threads == 1 && rows.getCount() > 1 && !isLocal(buffer) && stride != 0 && stride != 1;
    const double work = isApart ? apart : 1;
    return {work, work + (store && elementCount(shapeOf(buffer)) > 1 ? barriers : 0)};
  }

  // A thread's parts do not wait for each other, so they cost it half as much time as work.
  RowTime timeOfSpread(SweepOp sweep) const {
    // A single part uses one of a block's four draws.
    const double parts = sweep.getSpread();
    const double unshared =
        parts > 1 ? 0 : static_cast<double>(llvm::range_size(sweep.getBody()->getOps<DrawOp>()));
    const double work = plainWorkOf(*sweep.getBody()) + unshared * randomBlockWork / 3;
    const auto steps =
        static_cast<double>(llvm::divideCeil(sweep.getExtent(), threads * sweep.getSpread()));
    // The steps of a tile share its folds. Past two, their partial sums wait in memory.
    const double stepsPerTile = std::clamp(static_cast<double>(warpThreads) / threads, 1.0, steps);
    const double folds = sweep.getNumResults() / stepsPerTile,
                 waiting = stepsPerTile > 2 ? 2 * parts * sweep.getNumResults() : 0;
    return {steps * (parts * work + foldWork * folds + waiting),
            barriers + steps * (wait + work * (1 + parts) / 2 + (foldWork + barriers) * folds)};
  }

  RowsOp rows;
  Strides acrossRows;
  int64_t threads;
  double wait, apart, barriers;
};

/// A scheduler issues two instructions in the time that one warp takes over one.
double timeOfWarps(RowTime row, double warps) {
  return std::max(row.delay, std::ceil(warps / warpsAtOnce) * row.work / 2);
}

double timeOfSteps(Block &steps, bool isOneBlock);

double timeOfStep(Operation *step, bool isOneBlock) {
  const double start = isOneBlock ? barrierDelay : launchDelay;
  if (auto rows = dyn_cast<RowsOp>(step))
    return start + (isOneBlock ? estimateTimeInBlock(rows, rows.getShapeAttr())
                               : estimateLaunchTime(rows, rows.getShapeAttr().getThreadsPerRow()));
  if (auto repeat = dyn_cast<RepeatOp>(step))
    return (repeat.getOnce() ? 1 : usualTrips) *
           (timeOfSteps(*repeat.getBody(), isOneBlock) + start + (isOneBlock ? 0 : conditionDelay));
  if (auto join = dyn_cast<JoinOp>(step))
    return timeOfSteps(*join.getBody(), false) -
           static_cast<double>(join.getShapes().size() - 1) * (launchDelay - passDelay);
  auto library = dyn_cast<LibraryOp>(step);
  if (!library || !isOneBlock)
    return start + launchDelay;
  // In a block, a scatter's warps take their updates in turn, and the others' work is quadratic.
  double inputs = 0;
  for (Value input : library.getInputs())
    inputs += static_cast<double>(elementCount(shapeOf(input))) / scoresPerLaunchDelay;
  return launchDelay *
         std::max(library.getKernel() == "scatter" ? inputs / 2 : inputs * inputs, 1.0);
}

double timeOfSteps(Block &steps, bool isOneBlock) {
  double time = 0;
  for (Operation &step : steps)
    time += timeOfStep(&step, isOneBlock);
  return time;
}

} // namespace

double estimateWorkPerThread(RowsOp rows, int64_t threads) {
  return RowTimer(rows, threads, /*isInSharedMemory=*/false).total().work;
}

double estimateLaunchTime(RowsOp rows, int64_t threads) {
  const RowTime row = RowTimer(rows, threads, /*isInSharedMemory=*/false).total();
  const int64_t count = rows.getCount() / rows.getStep();
  // A multiprocessor gets whole rows.
  const double warps = std::ceil(static_cast<double>(llvm::divideCeil(count, multiprocessors)) *
                                 static_cast<double>(threads) / warpThreads);
  return std::max(timeOfWarps(row, warps), std::ceil(warps / residentWarps) * row.delay);
}

double estimateTimeInBlock(RowsOp rows, BlockShapeAttr shape) {
  const RowTime row = RowTimer(rows, shape.getThreadsPerRow(), /*isInSharedMemory=*/true).total();
  const int64_t passes =
      llvm::divideCeil(rows.getCount() / rows.getStep(), shape.getRowsPerBlock());
  return static_cast<double>(passes) *
         timeOfWarps(row, static_cast<double>(llvm::divideCeil(shape.getThreads(), warpThreads)));
}

double estimateCrowding(int64_t threads, double workPerThread, int64_t threadsPerBlock) {
  auto extraTurns = [&](int64_t threadsAtOnce) {
    return static_cast<double>(llvm::divideCeil(threads, threadsAtOnce) - 1);
  };
  return extraTurns(warpsAtOnce * warpThreads) * workPerThread +
         extraTurns(threadsPerBlock) * passDelay;
}

double estimatePhaseTime(PhaseOp phase) {
  return timeOfSteps(*phase.getBody(), phase->getParentOfType<ProgramOp>().getBlockThreads() > 0);
}

} // namespace evoc::costs
