// Deals each kernel's rows and sweeps to the lanes of a vector, and may split its body into phases.
// Guarantees that the rows in a step depend on the number of lanes alone.
#include "compiler/transforms/schedule/ScheduleCpu.h"

#include "compiler/analysis/Strides.h"
#include "compiler/costs/KernelCosts.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/schedule/RowPhases.h"
#include "runtime/plan/Plan.h"

#include <llvm/ADT/MapVector.h>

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
        plain(spreadingOf(rows)),
        step(std::max(costs::cheapestRowBlock(rows, plain),
                      isUnfused ? 1 : costs::cheapestRolloutBlock(rows, plain))) {
    if (step > 1)
      return;
    if (gainsByPhases())
      step = rowsInPhases;
    else if (llvm::is_contained(plain.loops, rows))
      step = rows.getCount() <= allWidths.front()
                 ? allWidths.front()
                 : width * vectorsInStep(rows, /*doublesDraws=*/false);
  }

  int64_t rowsInStep() const { return step; }

  void write(bool doublesDraws) {
    rows.setStep(step);
    if (!phases)
      return spread(rows, plain, doublesDraws);
    SmallVector<BlockOp> blocks{phases.release()};
    if (const int64_t rest = rows.getCount() % step)
      blocks.push_back(splitIntoPhases(rows, rest).release());
    rows.getBody()->clear();
    for (BlockOp block : blocks) {
      block->moveBefore(rows.getBody(), rows.getBody()->end());
      spread(block, spreadingOf(block), doublesDraws);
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
                                           .rolloutInTurn = costs::rolloutInTurn,
                                           .loneTerm = costs::loneTermWork,
                                           .leastPasses = 3,
                                           .isCpu = true});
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
      return goesDownColumns(loop) ? usualVectors : 1;
    // Gathers need the registers that the totals leave.
    Strides strides(loop);
    const bool gathers = evo::holds(loop, [&](Operation *op) {
      auto load = dyn_cast<LoadOp>(op);
      return load && strides.of(load.getIndex()) != 0 && strides.of(load.getIndex()) != 1;
    });
    const bool sharesWithOthers =
        !isa<SweepOp>(loop) || gathers || canTakeSeveral(loop->getParentOp());
    const int64_t indices =
        sharesWithOthers ? costs::productRows : std::min(step, costs::productRows);
    return std::clamp<int64_t>(totalsFor(loop) / indices, 1, mostSpread);
  }

  /// Whether its inner sweeps do little but load neighbouring lanes from lines that lie far apart.
  /// The processor fetches those lines ahead only if several in a row are taken.
  bool goesDownColumns(Operation *loop) const {
    constexpr double mostWork = 16;
    Strides strides(loop);
    bool isFar = false;
    const bool isHeavy = evo::holds(loop, [&](Operation *op) {
      if (auto load = dyn_cast<LoadOp>(op); load && load->getParentOp() != loop) {
        const std::optional<int64_t> stride = strides.of(load.getIndex());
        isFar |= stride == 1 && bytesOf(load.getBuffer()) > costs::firstCacheBytes;
        return stride != 0 && stride != 1;
      }
      auto sweep = dyn_cast<SweepOp>(op);
      return isa<WhileOp, SortOp, LocalOp>(op) ||
             (sweep && op != loop && costs::plainWorkOf(*sweep.getBody()) > mostWork);
    });
    return isFar && !isHeavy && extentOf(loop) >= 4 * usualVectors * width;
  }

  /// How many vectors of a product's totals take half of the registers.
  int64_t totalsFor(Operation *loop) const {
    const bool isWide = evo::holds(loop, [](Operation *op) {
      return isa<SweepOp>(op) && llvm::any_of(op->getResultTypes(), llvm::IsaPred<Float64Type>);
    });
    return isWide ? width / 2 : width;
  }

  /// Whether it is a sweep round products, whose indices can be worked on side by side.
  static bool canTakeSeveral(Operation *loop) {
    auto sweep = dyn_cast<SweepOp>(loop);
    return sweep && sweep.maySpread() && !isSpreadSweep(sweep) && isProductLoop(sweep) &&
           !evo::holds<SortOp>(sweep);
  }

  /// Gives the sweep nearest to each product a tile, so that the totals do not wait for each other,
  /// and share their loads.
  void tileProducts(Operation *root) {
    llvm::MapVector<Operation *, int64_t> tiles;
    root->walk([&](SweepOp product) {
      if (!product.hasProduct())
        return;
      Operation *outer = product->getParentOp(), *spread = outer;
      if (isSpreadSweep(outer))
        outer = outer->getParentOp();
      while (spread != rows && !isSpreadSweep(spread))
        spread = spread->getParentOp();
      int64_t vectors =
          rows.getSpread() ? llvm::divideCeil(step, width) : (root == rows ? step : 1);
      if (auto sweep = dyn_cast<SweepOp>(spread))
        vectors *= std::min<int64_t>(sweep.getSpread(), llvm::divideCeil(sweep.getExtent(), width));
      const auto fitting = static_cast<int64_t>(
          std::bit_floor<uint64_t>(totalsFor(outer) / vectors / product.getNumResults()));
      int64_t &tile = tiles.try_emplace(outer, costs::productRows).first->second;
      tile = std::min(tile, fitting);
    });
    for (auto [outer, tile] : tiles)
      if (tile > 1 && canTakeSeveral(outer))
        cast<SweepOp>(outer).setTile(tile);
    // Tiles inside tiles would multiply the code.
    root->walk<WalkOrder::PreOrder>([&](SweepOp sweep) {
      if (sweep.getTile() > 0 && evo::holds(sweep, [&](Operation *op) {
            auto inner = dyn_cast<SweepOp>(op);
            return inner && inner != sweep && inner.getTile() > 0 &&
                   (holdsLoops(inner) || waitsOnPolynomials(inner));
          }))
        sweep.setTile(0);
    });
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
      const RunAccesses runs = findRuns(sweep, strides);
      if (sweep.hasProduct() && llvm::any_of(runs, conflicts))
        sweep.setTile(loop == rows ? std::min(width, step) : width);
      else if (!runs.empty() || waitsOnPolynomials(sweep))
        sweep.setTile(usualTile);
    });
  }

  /// Only a sweep that runs again and again is worth the longer code.
  static bool waitsOnPolynomials(SweepOp sweep) {
    return sweep.maySpread() && sweep->getParentOfType<WhileOp>() && !holdsLoops(sweep) &&
           !evo::holds<DrawOp>(sweep) &&
           llvm::any_of(sweep.getBody()->getOps<ApplyOp>(), [](ApplyOp op) {
             return evo::costOf(op.getFn()) == evo::Cost::Polynomial;
           });
  }

  void spread(Operation *root, const costs::Spreading &spreading, bool doublesDraws) {
    for (Operation *loop : spreading.loops) {
      loop->walk([](SortOp sort) { expandSort(sort, costs::longestUnrolledSort); });
      if (!isUnfused)
        tileSweeps(loop);
      if (auto sweep = dyn_cast<SweepOp>(loop))
        sweep.setSpread(vectorsInStep(sweep, doublesDraws));
      else
        rows.setSpread(true);
    }
    if (!isUnfused)
      tileProducts(root);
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
