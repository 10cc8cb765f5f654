#include "compiler/costs/GraphCosts.h"

#include "compiler/analysis/Ranges.h"
#include "compiler/numerics/Layout.h"

using namespace mlir;

namespace evoc::costs {

double workPerElement(Operation *op) {
  if (auto apply = dyn_cast<evo::ApplyOp>(op))
    return evo::isSimple(apply.getFn(), elementTypeOf(apply.getInputs()[0])) ? 1 : functionWork;
  if (auto reduce = dyn_cast<evo::ReduceOp>(op))
    return shapeOf(reduce.getSource())[reduce.getAxis()];
  if (auto dot = dyn_cast<evo::DotOp>(op))
    return shapeOf(dot.getLeft()).back();
  if (auto scan = dyn_cast<evo::ScanOp>(op))
    return 3 * std::min(shapeOf(scan).back(), numerics::scanRadix);
  if (auto sort = dyn_cast<evo::SortOp>(op))
    return static_cast<double>(sortingStages(shapeOf(sort)[0]));
  if (isa<evo::RandomOp>(op))
    return functionWork;
  return isa<evo::GatherOp, evo::MaterializeOp>(op) ? 1 : 0;
}

static bool hasKnownTrips(Operation *loop, Ranges &ranges) {
  auto counted = dyn_cast<evo::ForOp>(loop);
  return counted && ranges.of(counted.getFirst()).isExact() &&
         ranges.of(counted.getEnd()).isExact();
}

static double tripsOf(Operation *loop, Ranges &ranges) {
  auto counted = dyn_cast<evo::ForOp>(loop);
  if (!counted)
    return isa<evo::IfOp>(loop) ? 1 : usualTrips;
  const auto most = static_cast<double>(ranges.mostTrips(counted));
  return hasKnownTrips(loop, ranges) ? most : std::min(most, usualTrips);
}

double runsPerPass(Operation *op, Block *block) {
  Ranges ranges;
  double runs = 1;
  for (; op->getBlock() != block; op = op->getParentOp()) {
    if (auto map = dyn_cast<evo::MapOp>(op->getParentOp()))
      runs *= map.getRows();
    else if (isa<evo::CarryingOp>(op->getParentOp()))
      runs *= tripsOf(op->getParentOp(), ranges);
  }
  return runs;
}

double copiesOf(Value value) {
  double copies = 1;
  for (Operation *op = value.getParentBlock()->getParentOp(); op; op = op->getParentOp())
    if (auto map = dyn_cast<evo::MapOp>(op))
      copies *= map.getRows();
  return copies;
}

bool suitsOneWorker(Operation *loop, Work pass) {
  // A branch may seldom be taken, so its serial work excuses nothing.
  return isa<evo::IfOp>(loop) ? pass.all() <= sharedPassWork
                              : pass.shared <= sharedPassWork + pass.serial / 8;
}

static Work workOf(Block &block, Ranges &ranges) {
  Work work;
  for (Operation &op : block) {
    if (auto map = dyn_cast<evo::MapOp>(op)) {
      (map.getRows() == 1 ? work.serial : work.shared) +=
          map.getRows() * workOf(bodyOf(map), ranges).all();
    } else if (isa<evo::CarryingOp>(op)) {
      const Work pass = workOf(bodyOf(&op), ranges);
      const double trips = tripsOf(&op, ranges);
      double &serial = hasKnownTrips(&op, ranges) ? work.serial : work.perhapsSerial;
      (suitsOneWorker(&op, pass) && trips > 1 ? serial : work.shared) += trips * pass.shared;
      serial += trips * pass.serial;
      work.perhapsSerial += trips * pass.perhapsSerial;
    } else if (auto scatter = dyn_cast<evo::ScatterOp>(op)) {
      work.shared += elementCount(shapeOf(scatter.getUpdates()));
    } else if (op.getNumResults() == 1) {
      work.shared += workPerElement(&op) * elementCount(shapeOf(op.getResult(0)));
    }
  }
  return work;
}

Work workOf(Block &block) {
  Ranges ranges;
  return workOf(block, ranges);
}

Work workOfPass(Operation *loop) {
  Work work = workOf(bodyOf(loop));
  if (isa<evo::IfOp>(loop))
    for (Value result : loop->getResults())
      work.shared += elementCount(shapeOf(result));
  return work;
}

/// Lanes take at least four bytes for an element.
static bool isRowOfMap(Operation *op, int64_t mostBytes) {
  auto gather = dyn_cast<evo::GatherOp>(op);
  return gather && isa<evo::MapOp>(op->getParentOp()) &&
         elementCount(shapeOf(gather)) *
                 std::max<int64_t>(elementTypeOf(gather).getIntOrFloatBitWidth() / 8, 4) <=
             mostBytes &&
         gather.getIndices().front() == op->getBlock()->getArgument(0);
}

bool isSmallRowOfMap(Operation *op) { return isRowOfMap(op, firstCacheBytes / 16); }

bool isRowKeptByLanes(Operation *op) { return isRowOfMap(op, mostBytesPerLane); }

DenseMap<Value, ElementCost> estimateElementCosts(evo::ProgramOp program) {
  // Only a comparison with storeAndLoadWork matters, so sums need go no higher.
  constexpr double costly = 100;
  DenseMap<Value, ElementCost> costs;
  program.walk([&](Operation *op) {
    if (op->getNumResults() != 1 || op->getNumRegions() > 0 || op->hasTrait<evo::OwnStep>() ||
        isa<evo::ScatterOp, evo::SortOp, evo::MaterializeOp>(op))
      return;
    const Value result = op->getResult(0);
    const double own =
        isa<evo::ReduceOp, evo::DotOp>(op) || workPerElement(op) > 1 ? costly : workPerElement(op);
    ElementCost cost{own, isa<evo::RandomOp>(op) ? 0 : own, 1};
    // A gather's source and a reduction are judged by themselves, and a scalar's cost is spread
    // over all the elements.
    for (Value operand : op->getOperands().drop_front(isa<evo::GatherOp>(op) ? 1 : 0)) {
      if (isa_and_nonnull<evo::ReduceOp, evo::DotOp>(operand.getDefiningOp()) ||
          (rankOf(operand) == 0 && rankOf(result) > 0))
        continue;
      cost.all = std::min(cost.all + costs.lookup(operand).all, costly);
      cost.withoutDraws = std::min(cost.withoutDraws + costs.lookup(operand).withoutDraws, costly);
    }
    if (isa<evo::RandomOp, evo::ConstantOp, evo::ParamOp>(op))
      cost.sourceElements = elementCount(shapeOf(result));
    for (Value operand : op->getOperands())
      cost.sourceElements =
          std::max(cost.sourceElements, costs.contains(operand) ? costs.at(operand).sourceElements
                                                                : elementCount(shapeOf(operand)));
    cost.hasSweep = isa<evo::ReduceOp, evo::DotOp>(op);
    cost.isRearranged = isa<evo::ViewOp, evo::GatherOp>(op) && rankOf(op->getOperand(0)) > 0;
    if (isa<evo::ApplyOp>(op) && rankOf(result) > 0)
      for (Value input : op->getOperands()) {
        cost.hasSweep |= rankOf(input) > 0 && costs.lookup(input).hasSweep;
        cost.isRearranged |= rankOf(input) > 0 && costs.lookup(input).isRearranged;
      }
    costs[result] = cost;
  });
  return costs;
}

} // namespace evoc::costs
