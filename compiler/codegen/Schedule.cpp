#include "compiler/codegen/Schedule.h"

#include "compiler/codegen/Strides.h"

using namespace mlir;
using namespace evoc::kernel;
using evoc::evo::Fn;

namespace evoc::codegen {
namespace {

// In instructions. They need only rank the choices.
constexpr double blockCost = 100, elementaryCost = 20, divisionCost = 4, foldCost = 10;

struct Choice {
  double cost = 0;
  SmallVector<Operation *> spread;
};

} // namespace

/// `draws` is the cost of a draw.
static double arithmeticCost(Operation *op, double draws) {
  if (isa<DrawOp>(op))
    return draws;
  auto apply = dyn_cast<ApplyOp>(op);
  if (!apply)
    return isa<LoadOp, StoreOp, CheckOp>(op) ? 1 : 0;
  if (apply.getFn() == Fn::DeriveKey)
    return blockCost;
  if (llvm::is_contained({Fn::Div, Fn::Sqrt, Fn::FloorDiv, Fn::Mod, Fn::Scale}, apply.getFn()))
    return divisionCost;
  return apply.getFn() >= Fn::Exp ? elementaryCost : 1;
}

/// Of one pass through a body, with the loop of `strides` spread.
static double spreadCost(Block &body, Strides &strides, LaneCounts lanes) {
  auto accessCost = [&](Value index) -> double {
    return strides.of(index) == 0 || strides.of(index) == 1 ? 1 : lanes.perInstruction;
  };
  double cost = 0;
  for (Operation &op : body) {
    if (auto sweep = dyn_cast<SweepOp>(op))
      cost += sweep.getExtent() * spreadCost(*sweep.getBody(), strides, lanes);
    else if (auto load = dyn_cast<LoadOp>(op))
      cost += accessCost(load.getIndex());
    else if (auto store = dyn_cast<StoreOp>(op))
      cost += accessCost(store.getIndex());
    else if (auto draw = dyn_cast<DrawOp>(op); draw && strides.sharesBlocks(draw))
      cost += blockCost / 4;
    else
      cost += arithmeticCost(&op, blockCost);
  }
  return cost;
}

static Choice choose(Operation *loop, LaneCounts lanes) {
  Choice inTurn;
  for (Operation &op : bodyOf(loop)) {
    // One lane's block needs no narrowing, and takes half the instructions of a vector's.
    Choice inner =
        isa<SweepOp>(op) ? choose(&op, lanes) : Choice{arithmeticCost(&op, blockCost / 2)};
    inTurn.cost += inner.cost;
    inTurn.spread.append(inner.spread);
  }
  int64_t extent = extentOf(loop);
  inTurn.cost *= static_cast<double>(extent);
  if (extent == 1)
    return inTurn;

  Strides strides(loop);
  int64_t padded =
      llvm::alignTo(extent, isa<RowsOp>(loop) ? lanes.perInstruction : lanes.sweepGranule);
  double passes = static_cast<double>(padded) / static_cast<double>(lanes.perInstruction);
  double cost =
      passes * spreadCost(bodyOf(loop), strides, lanes) + foldCost * loop->getNumResults();
  return cost < inTurn.cost ? Choice{cost, {loop}} : inTurn;
}

SpreadLoops chooseSpreadLoops(RowsOp rows, LaneCounts lanes) {
  return {llvm::from_range, choose(rows, lanes).spread};
}

static double workOf(Block &body) {
  double work = 0;
  for (Operation &op : body) {
    auto sweep = dyn_cast<SweepOp>(op);
    work +=
        sweep ? sweep.getExtent() * workOf(*sweep.getBody()) : arithmeticCost(&op, blockCost / 4);
  }
  return work;
}

uint64_t estimateWorkPerRow(RowsOp rows) {
  return static_cast<uint64_t>(std::clamp(workOf(*rows.getBody()), 1.0, 0x1p52));
}

} // namespace evoc::codegen
