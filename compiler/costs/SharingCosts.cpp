#include "compiler/costs/SharingCosts.h"

#include "compiler/costs/GraphCosts.h"

using namespace mlir;

namespace evoc::costs {

/// The kernels do not depend on the machine, so they are chosen for a usual one.
constexpr double usualWorkers = 16;
/// For the workers to meet, and to pass what they have made between their caches: some 5 us.
constexpr double meetingWork = 32 * kernelStartWork;
/// The least factor by which opening must shorten the time.
constexpr double leastGain = 1.5;

static double closedTimeOf(evo::MapOp map) {
  return std::ceil(static_cast<double>(map.getRows()) / usualWorkers) * workOf(bodyOf(map)).all();
}

/// Of one pass through a block, if it stood outside any map.
static double openTimeOf(Block &block) {
  double time = meetingWork;
  for (Operation &op : block) {
    if (op.getNumRegions() > 0 || isa<evo::ScatterOp>(op))
      time += meetingWork;
    if (auto map = dyn_cast<evo::MapOp>(op)) {
      time += gainsByOpening(map) ? map.getRows() * openTimeOf(bodyOf(map)) : closedTimeOf(map);
    } else if (isa<evo::CarryingOp>(op)) {
      time += runsPerPass(bodyOf(&op).getTerminator(), &block) *
              std::min(workOf(bodyOf(&op)).all(), openTimeOf(bodyOf(&op)));
    } else if (auto scatter = dyn_cast<evo::ScatterOp>(op)) {
      time += elementCount(shapeOf(scatter.getUpdates()));
    } else if (op.getNumResults() == 1) {
      time += workPerElement(&op) * elementCount(shapeOf(op.getResult(0))) / usualWorkers;
    }
  }
  return time;
}

bool gainsByOpening(evo::MapOp map) {
  const auto rows = static_cast<double>(map.getRows());
  const double closed = closedTimeOf(map);
  return leastGain * rows < usualWorkers && leastGain * rows * meetingWork < closed &&
         leastGain * rows * openTimeOf(bodyOf(map)) < closed;
}

} // namespace evoc::costs
