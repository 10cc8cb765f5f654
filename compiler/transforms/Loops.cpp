// Decides where the work of loops and branches is done.
// Needs the roles inlined. Since no op traps, one may run where the program would not have run it;
// a check, or a loop that might not end, never does.
#include "compiler/costs/GraphCosts.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

#include <mlir/Transforms/LoopInvariantCodeMotionUtils.h>

using namespace mlir;

namespace evoc::transforms {

#define GEN_PASS_DEF_SPECULATEBRANCHESPASS
#define GEN_PASS_DEF_HOISTINVARIANTSPASS
#define GEN_PASS_DEF_CONFINELOOPSPASS
#include <compiler/transforms/Passes.h.inc>

static bool isWorthSpeculating(evo::IfOp branch) {
  return llvm::none_of(bodyOf(branch),
                       [](Operation &op) {
                         return op.getNumRegions() > 0 || isa<evo::ScatterOp>(op) ||
                                op.hasTrait<evo::OwnStep>();
                       }) &&
         costs::workOfPass(branch).all() < costs::branchWork;
}

EVOC_PASS(SpeculateBranchesPass) {
  getOperation().walk([](evo::IfOp branch) {
    if (!isWorthSpeculating(branch))
      return;
    Operation *yield = bodyOf(branch).getTerminator();
    OpBuilder builder(branch);
    evo::GraphBuilder graph(builder, branch.getLoc());
    for (evo::CheckOp check : branch.getOps<evo::CheckOp>()) {
      builder.setInsertionPoint(check);
      check.getConditionMutable().assign(
          graph.apply(evo::Fn::And, {branch.getCondition(), check.getCondition()}));
    }
    builder.setInsertionPoint(yield);
    for (auto [next, initial] : llvm::zip(yield->getOpOperands(), branch.getInitial()))
      next.set(graph.apply(evo::Fn::Where, {branch.getCondition(), next.get(), initial}));
    inlineBody(branch, branch.getInitial());
  });
}

/// A large value is left where it is, since outside it would have to be stored.
static bool isWorthHoisting(Operation *op, Region *region) {
  constexpr int64_t mostElements = 1 << 16;
  if (op->getNumRegions() > 0 || op->getNumResults() != 1 || !isPure(op))
    return false;
  if (op->hasTrait<evo::Rearranges>())
    return true;
  return isa<evo::IfOp>(region->getParentOp())
             ? isa<evo::ConstantOp, evo::IotaOp>(op)
             : elementCount(shapeOf(op->getResult(0))) <= mostElements;
}

/// The check stays, since it holds only if a generation runs; but its elements are looked at once.
static void hoistCondition(evo::CheckOp check, evo::LoopOp loop) {
  Value condition = check.getCondition();
  if (rankOf(condition) == 0 || condition.getParentBlock() != loop->getBlock())
    return;
  OpBuilder builder(loop);
  check.getConditionMutable().assign(evo::GraphBuilder(builder, check.getLoc()).any(condition));
}

EVOC_PASS(HoistInvariantsPass) {
  getOperation().walk([](Operation *holder) {
    if (isa<evo::CarryingOp, evo::MapOp, evo::LoopOp>(holder))
      moveLoopInvariantCode(
          &holder->getRegion(0),
          [](Value value, Region *region) { return value.getParentRegion() != region; },
          isWorthHoisting, [&](Operation *op, Region *) { op->moveBefore(holder); });
  });
  evo::LoopOp loop = getOperation().getLoop();
  loop.walk([&](evo::CheckOp check) { hoistCondition(check, loop); });
}

/// A loop outside any map is run step by step, and one inside is part of a kernel.
static void putInMap(Operation *loop) {
  OpBuilder builder(loop);
  const Location place = loop->getLoc();
  evo::GraphBuilder graph(builder, evo::withoutVariableName(place));
  SmallVector<Type> rows;
  for (Value result : loop->getResults())
    rows.push_back(RankedTensorType::get(joinShapes({1}, shapeOf(result)), elementTypeOf(result)));
  auto map = evo::MapOp::create(builder, place, rows, 1, ValueRange());
  for (auto [result, row] : llvm::zip(loop->getResults(), map.getResults()))
    result.replaceAllUsesWith(graph.reshape(row, shapeOf(result)));
  Block *body = builder.createBlock(&map.getBody());
  body->addArgument(RankedTensorType::get({}, builder.getI32Type()), place);
  loop->moveBefore(evo::YieldOp::create(builder, place, loop->getResults()));
}

EVOC_PASS(ConfineLoopsPass) {
  SmallVector<Operation *> confined;
  getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
    const bool isConfined =
        isa<evo::CarryingOp>(op) &&
        !evo::holds(op, [](Operation *inner) { return inner->hasTrait<evo::OwnStep>(); }) &&
        costs::suitsOneWorker(op, costs::workOfPass(op));
    if (isConfined)
      confined.push_back(op);
    return isConfined || isa<evo::MapOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  llvm::for_each(confined, putInMap);
  // Within one worker's row, a map of one row would only make its operands and results be stored.
  getOperation().walk([](evo::MapOp map) {
    if (map.getRows() == 1 && map.getInputs().empty() && evo::isInsideMap(map))
      openOnlyRow(map);
  });
}

} // namespace evoc::transforms
