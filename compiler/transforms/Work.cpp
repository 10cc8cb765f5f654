#include "compiler/transforms/Work.h"

#include <mlir/IR/BuiltinOps.h>

using namespace mlir;

namespace evoc::transforms {

constexpr double functionWork = 20, usualTrips = 16;

// With 10 KiB, the four warps of a block fit a GPU's 48 KiB of shared memory, and 64 lanes fit a
// thread's stack. The driver's own stack is 1 KiB, which sums and spills need a part of.
int64_t mostLocalBytes(Operation *kernel) {
  return kernel->getParentOfType<ModuleOp>()->hasAttr(smallStacksAttribute) ? 512 : 10 << 10;
}

double workPerElement(Operation *op) {
  if (auto apply = dyn_cast<evo::ApplyOp>(op))
    return evo::isSimple(apply.getFn(), elementTypeOf(apply.getInputs()[0])) ? 1 : functionWork;
  if (auto reduce = dyn_cast<evo::ReduceOp>(op))
    return shapeOf(reduce.getSource())[reduce.getAxis()];
  if (auto dot = dyn_cast<evo::DotOp>(op))
    return shapeOf(dot.getLeft()).back();
  if (isa<evo::RandomOp>(op))
    return functionWork;
  return isa<evo::GatherOp, evo::MaterializeOp>(op) ? 1 : 0;
}

double workOf(Block &block) {
  double work = 0;
  for (Operation &op : block) {
    if (auto map = dyn_cast<evo::MapOp>(op))
      work += map.getRows() * workOf(map.getBody().front());
    else if (auto loop = dyn_cast<evo::WhileOp>(op))
      work += (loop.isBranch() ? 1 : usualTrips) * workOf(loop.getBody().front());
    else if (auto scatter = dyn_cast<evo::ScatterOp>(op))
      work += elementCount(shapeOf(scatter.getUpdates()));
    else if (op.getNumResults() == 1)
      work += workPerElement(&op) * elementCount(shapeOf(op.getResult(0)));
  }
  return work;
}

} // namespace evoc::transforms
