#include "compiler/costs/KernelCosts.h"

#include "compiler/analysis/Strides.h"

#include <mlir/IR/Matchers.h>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::costs {

double tripsOf(Operation *loop) {
  auto repeated = dyn_cast<WhileOp>(loop);
  if (!repeated)
    return static_cast<double>(extentOf(loop));
  if (repeated.getMostTrips() > 0)
    return repeated.getMostTrips();
  return repeated.getOnce() ? 1 : usualTrips;
}

/// `draws` is the cost of a draw.
static double arithmeticCost(Operation *op, double draws) {
  if (isa<DrawOp>(op))
    return draws;
  if (auto sort = dyn_cast<SortOp>(op))
    return 2 * static_cast<double>(sort.getCount() * sortingStages(sort.getCount()));
  auto apply = dyn_cast<ApplyOp>(op);
  if (!apply)
    return isa<LoadOp, StoreOp, CheckOp, YieldOp>(op) ? 1 : 0;
  switch (evo::costOf(apply.getFn())) {
  case evo::Cost::Simple:
    return 1;
  case evo::Cost::Division:
  case evo::Cost::FlooredDivision:
    return divisionWork;
  case evo::Cost::Polynomial:
    return functionWork;
  case evo::Cost::RandomBlock:
    return randomBlockWork;
  }
  llvm_unreachable("no other cost");
}

/// The share of a block that each index of a loop that is not spread pays for.
static double blockShareIn(Operation *loop) {
  auto sweep = dyn_cast<SweepOp>(loop);
  return sweep && drawsInBlocks(sweep) ? llvm::divideCeil(sweep.getExtent(), 4) / tripsOf(loop) : 1;
}

/// What one row reads of its own memory in a pass through its loops, and so should stay in a cache.
static int64_t bytesReadInLoops(RowsOp rows, Strides &alongRows) {
  DenseMap<Value, double> read;
  rows.walk([&](LoadOp load) {
    auto bytes = static_cast<double>(elementBytes(load.getType()));
    Operation *outer = load->getParentOp();
    for (; outer != rows && (!isa<WhileOp>(outer) || cast<WhileOp>(outer).getOnce());
         outer = outer->getParentOp())
      bytes *= tripsOf(outer);
    if (outer != rows && (isLocal(load.getBuffer()) || alongRows.of(load.getIndex()) != 0))
      read[load.getBuffer()] += bytes;
  });
  int64_t total = 0;
  for (auto [buffer, bytes] : read) {
    const int64_t part = bytesOf(buffer) / (isLocal(buffer) ? 1 : rows.getCount());
    total += static_cast<int64_t>(std::min(bytes, static_cast<double>(part)));
  }
  return total;
}

namespace {

/// The prices of an access to what each lane keeps for itself, which follow from how much that is.
struct OwnMemory {
  double inLoops = 1, elsewhere = 1;

  OwnMemory(Operation *spread, Strides &strides, LaneCounts lanes) {
    auto rows = dyn_cast<RowsOp>(spread);
    if (!rows || !lanes.isCpu)
      return;
    auto priceOf = [&](int64_t bytes) {
      if (bytes * lanes.perInstruction <= firstCacheBytes)
        return 1.0;
      return bytes <= mostBytesPerLane ? secondCacheWork : lastCacheWork;
    };
    int64_t bytes = rows.getLocalBytes();
    for (Value buffer : BufferUses(rows).written)
      bytes += strides.interleavedLength(buffer) * elementBytes(elementTypeOf(buffer));
    inLoops = priceOf(bytesReadInLoops(rows, strides));
    elsewhere = priceOf(bytes);
  }

  /// A short local stays in the first cache whatever else there is.
  double priceOf(Operation *access, int64_t bytes) const {
    if (bytes <= firstCacheBytes / 64)
      return 1;
    return access->getParentOfType<WhileOp>() ? inLoops : elsewhere;
  }
};

} // namespace

static double sortCostInLane(SortOp sort, double accessCost) {
  const double work = arithmeticCost(sort, 0), accesses = 2.0 * sort.getCount();
  return sort.getCount() <= longestUnrolledSort ? work / 2 + accesses * accessCost
                                                : loopedSortFactor * work * accessCost;
}

/// Of one pass through the body of `loop`, inside a spread loop or being it.
static double spreadCost(Operation *loop, Operation *spread, Strides &strides, LaneCounts lanes,
                         const OwnMemory &own) {
  const auto runs = loop == spread ? RunAccesses() : findRuns(loop, strides);
  // A CPU takes evenly spaced elements lane by lane, and none for an idle lane.
  const auto padded = static_cast<double>(llvm::alignTo(extentOf(spread), lanes.perInstruction));
  const double filling = lanes.isCpu ? tripsOf(spread) / padded : 1;
  auto accessCost = [&](auto access) -> double {
    const std::optional<int64_t> stride = strides.of(access.getIndex());
    if (const int64_t length = lanes.isCpu ? strides.interleavedLength(access.getBuffer()) : 0)
      return stride == length
                 ? own.priceOf(access, length * elementBytes(elementTypeOf(access.getBuffer())))
                 : lanes.scatteredCost;
    if (strides.isPrivate(access.getBuffer()))
      return stride == 0 ? own.priceOf(access, bytesOf(access.getBuffer())) : lanes.scatteredCost;
    if (stride == 0)
      return 1;
    // A loop's load of a run would wait for the store of the pass before.
    BufferOp whole = bufferOf(access.getBuffer());
    auto repeated = access->template getParentOfType<WhileOp>();
    if (lanes.isCpu && stride != 1 && whole && whole.getRecycled() && repeated &&
        spread->isAncestor(repeated))
      return 2 * lanes.scatteredCost;
    if (runs.contains(access))
      return lanes.tiledCost * filling;
    return stride == 1 ? 1 : (stride ? lanes.stridedCost * filling : lanes.scatteredCost);
  };
  double cost = 0, drawCost = randomBlockWork * (loop == spread ? 1 : blockShareIn(loop));
  for (Operation &op : bodyOf(loop)) {
    const bool diverges = isa<WhileOp>(op) && strides.of(op.getOperand(0)) != 0;
    if (op.getNumRegions() > 0)
      cost += (diverges ? lanes.divergence : 1) * tripsOf(&op) *
              spreadCost(&op, spread, strides, lanes, own);
    else if (auto load = dyn_cast<LoadOp>(op))
      cost += accessCost(load);
    else if (auto store = dyn_cast<StoreOp>(op))
      cost += accessCost(store);
    else if (auto sort = dyn_cast<SortOp>(op))
      cost += sortCostInLane(sort, strides.isPrivate(sort.getBuffer()) ? 1 : lanes.stridedCost);
    else if (auto draw = dyn_cast<DrawOp>(op); draw && strides.sharesBlocks(draw))
      cost += randomBlockWork / (draw.getType().isF32() ? 4 : 2);
    else if (draw && !draw.getType().isF32())
      cost += std::max(drawCost, randomBlockWork / 2);
    else
      cost += arithmeticCost(&op, drawCost);
  }
  auto sweep = dyn_cast<SweepOp>(loop);
  const bool isLong = loop != spread && sweep && !sweep.hasProduct() && sweep.getExtent() > 32;
  return isLong ? lanes.longSweep * cost : cost;
}

/// Whether it has a product inside a loop, whose every pass waits for the one before.
static bool isRollout(Operation *rows) {
  return evo::holds(rows, [](Operation *op) {
    auto sweep = dyn_cast<SweepOp>(op);
    auto loop = op->getParentOfType<WhileOp>();
    return sweep && sweep.hasProduct() && loop && !loop.getOnce();
  });
}

/// Whether its rows would part ways, and so cannot be worked on side by side.
static bool partsWays(RowsOp rows, Strides &alongRows) {
  return evo::holds(rows, [&](Operation *op) {
    return isa<SortOp>(op) || (isa<WhileOp>(op) && alongRows.of(op->getOperand(0)) != 0);
  });
}

/// Whether it is a rollout whose layers are so small that, with lanes along them, each waits for
/// the last. Rows side by side hide those waits unless the layers are tiny.
static bool waitsInTurn(RowsOp rows, Strides &alongRows, LaneCounts lanes) {
  const bool goesSideBySide = rows.getCount() >= manyRows && !partsWays(rows, alongRows);
  return isRollout(rows) &&
         bytesReadInLoops(rows, alongRows) <=
             (goesSideBySide ? firstCacheBytes / lanes.perInstruction : mostBytesPerLane);
}

static bool maySpread(Operation *loop) {
  auto sweep = dyn_cast<SweepOp>(loop);
  return sweep ? sweep.maySpread() : isa<RowsOp>(loop) && extentOf(loop) > 1;
}

static bool overlapsWithOthers(Operation *loop) {
  return isa<SweepOp>(loop) && !loop->getParentOfType<WhileOp>() &&
         (loop->getNumResults() == 0 || isa<SweepOp>(loop->getParentOp())) &&
         plainWorkOf(bodyOf(loop)) <= briefPassWork;
}

static double leastPassesOf(Operation *loop, LaneCounts lanes) {
  if (lanes.isCpu && overlapsWithOthers(loop))
    return 1;
  // A pass on f64 is two vectors already.
  const bool isWide =
      llvm::any_of(bodyOf(loop).getOps<ApplyOp>(), [](ApplyOp op) { return op.getType().isF64(); });
  return isWide && isa<SweepOp>(loop) ? std::max(lanes.leastPasses / 2, 1.0) : lanes.leastPasses;
}

Spreading cheapestSpreading(Operation *loop, LaneCounts lanes) {
  Spreading inTurn;
  // One lane's block needs no narrowing, and takes half the instructions of a vector's.
  double drawCost = randomBlockWork / 2 * blockShareIn(loop);
  for (Operation &op : bodyOf(loop)) {
    Spreading inner = op.getNumRegions() > 0 ? cheapestSpreading(&op, lanes)
                                             : Spreading{arithmeticCost(&op, drawCost)};
    inTurn.cost += inner.cost / static_cast<double>(isa<SortOp>(op) ? lanes.perInstruction : 1);
    inTurn.loops.append(inner.loops);
  }
  if (auto sweep = dyn_cast<SweepOp>(loop);
      sweep && sweep.hasProduct() && !isa<SweepOp>(sweep->getParentOp()))
    inTurn.cost = std::max(inTurn.cost, lanes.loneTerm);
  const double delay = isa<RowsOp>(loop) ? lanes.delayInPasses : 0;
  inTurn.cost *= tripsOf(loop) + delay;
  if (!maySpread(loop) || (isa<RowsOp>(loop) && !lanes.spreadsRows) ||
      (isa<SweepOp>(loop) && extentOf(loop) < lanes.leastExtent))
    return inTurn;

  Strides strides(loop);
  int64_t padded =
      llvm::alignTo(extentOf(loop), isa<RowsOp>(loop) ? lanes.perInstruction : lanes.sweepGranule);
  double passes = static_cast<double>(padded) / static_cast<double>(lanes.perInstruction);
  // With few parts to interleave, a pass waits on its own results. One with a loop inside does so
  // however many there are, and a product is interleaved with those of the loop round it.
  if (!evo::holds<WhileOp>(loop) &&
      !(isa<SweepOp, RowsOp>(loop->getParentOp()) && isProductLoop(loop)))
    passes = std::max(
        passes, std::min(leastPassesOf(loop, lanes), static_cast<double>(extentOf(loop)) / 2));
  passes += delay;
  double cost = passes * spreadCost(loop, loop, strides, lanes, OwnMemory(loop, strides, lanes)) +
                foldWork * loop->getNumResults() + lanes.startCost;
  auto rows = dyn_cast<RowsOp>(loop);
  const bool waits = rows && waitsInTurn(rows, strides, lanes);
  return cost < (waits ? lanes.rolloutInTurn : 1) * inTurn.cost ? Spreading{cost, {loop}} : inTurn;
}

/// Whether an index is the same for the rows of a product's step, though not for all rows.
static bool isSharedInStep(Value index, Value row, int depth = 12) {
  auto apply = index.getDefiningOp<ApplyOp>();
  if (!apply || depth == 0)
    return index != row && (!index.getDefiningOp() || matchPattern(index, m_Constant()));
  APInt divisor;
  if (apply.getFn() == evo::Fn::FloorDiv && apply.getInputs()[0] == row)
    return matchPattern(apply.getInputs()[1], m_ConstantInt(&divisor)) && divisor == productRows;
  return llvm::all_of(apply.getInputs(),
                      [&](Value input) { return isSharedInStep(input, row, depth - 1); });
}

int64_t cheapestRowBlock(RowsOp rows, const Spreading &spreading) {
  const llvm::DenseSet<Operation *> spread(llvm::from_range, spreading.loops);
  if (rows.getCount() < productRows || spread.contains(rows) || !isProductLoop(rows))
    return 1;
  Strides alongRows(rows);
  bool sharesLoads = false;
  rows.walk([&](LoadOp load) {
    auto sweep = dyn_cast<SweepOp>(load->getParentOp());
    if (!sweep || !sweep.hasProduct() || !spread.contains(sweep->getParentOp()) ||
        isLocal(load.getBuffer()))
      return;
    // A row that is a matrix itself has indices enough to share its loads.
    auto outer = dyn_cast<SweepOp>(sweep->getParentOp()->getParentOp());
    const bool hasOwn = outer && outer.maySpread() && outer.getExtent() >= productRows;
    sharesLoads |= alongRows.of(load) == 0
                       ? !hasOwn
                       : isSharedInStep(load.getIndex(), rows.getBody()->getArgument(0));
  });
  return sharesLoads ? productRows : 1;
}

int64_t cheapestRolloutBlock(RowsOp rows, const Spreading &spreading) {
  if (rows.getCount() < manyRows || !isRollout(rows) || llvm::is_contained(spreading.loops, rows))
    return 1;
  Strides alongRows(rows);
  if (partsWays(rows, alongRows))
    return 1;
  const int64_t fitting = firstCacheBytes / std::max<int64_t>(bytesReadInLoops(rows, alongRows), 1);
  return std::clamp<int64_t>(static_cast<int64_t>(std::bit_floor<uint64_t>(fitting)), 1,
                             productRows);
}

double plainWorkOf(Block &body) {
  double work = 0;
  for (Operation &op : body)
    work += estimateWork(&op);
  return work;
}

double estimateWork(Operation *op) {
  return op->getNumRegions() > 0 ? tripsOf(op) * plainWorkOf(bodyOf(op))
                                 : arithmeticCost(op, randomBlockWork / 4);
}

bool isBrief(WhileOp loop) {
  return estimateWork(loop) <= uninterruptedWork && !evo::holds(loop, [](Operation *op) {
           auto each = dyn_cast<WhileOp>(op);
           return each && !each.getOnce() && each.getMostTrips() == 0;
         });
}

uint64_t estimateWorkPerRow(RowsOp rows) {
  return static_cast<uint64_t>(std::clamp(plainWorkOf(*rows.getBody()), 1.0, 0x1p52));
}

} // namespace evoc::costs
