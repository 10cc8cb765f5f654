// Decides where the work of loops and branches is done.
// Needs the roles inlined. Since no op traps, one may run where the program would not have run it;
// a check, or a loop that might not end, never does.
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Work.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

using namespace mlir;

namespace evoc::transforms {

// In simple operations. A branch below the first costs less than to skip it. A loop whose body is
// below the second would spend more on starting kernels than it could gain from more workers.
constexpr double mostSpeculatedWork = 512, mostConfinedWork = 1 << 16;

static double carriedElements(evo::WhileOp loop) {
  double elements = 0;
  for (Value result : loop.getResults())
    elements += elementCount(shapeOf(result));
  return elements;
}

static bool isWorthSpeculating(evo::WhileOp loop) {
  Block &body = loop.getBody().front();
  return loop.isBranch() && workOf(body) + carriedElements(loop) <= mostSpeculatedWork &&
         llvm::none_of(body, [](Operation &op) {
           return op.getNumRegions() > 0 || isa<evo::ScatterOp>(op) || evo::isLibraryStep(&op);
         });
}

// Runs before simplify, which may leave an index unclamped because a loop's condition bounds it.
void speculateBranches(evo::ProgramOp program) {
  program.walk([](evo::WhileOp branch) {
    if (!isWorthSpeculating(branch))
      return;
    Block &body = branch.getBody().front();
    Value taken = branch.getInitial().front();
    for (auto [argument, initial] : llvm::zip(body.getArguments(), branch.getInitial()))
      argument.replaceAllUsesWith(initial);
    OpBuilder builder(branch);
    evo::GraphBuilder graph(builder, branch.getLoc());
    for (Operation &op : llvm::make_early_inc_range(body.without_terminator())) {
      if (auto check = dyn_cast<evo::CheckOp>(op))
        check.getConditionMutable().assign(
            graph.apply(evo::Fn::And, {taken, check.getCondition()}));
      op.moveBefore(branch);
    }
    for (auto [result, next, initial] :
         llvm::zip(branch.getResults(), body.getTerminator()->getOperands(), branch.getInitial()))
      result.replaceAllUsesWith(graph.apply(evo::Fn::Where, {taken, next, initial}));
    branch.erase();
  });
}

/// A large value is left where it is, since outside it would have to be stored.
static bool mayLeave(Operation *op, Operation *region) {
  constexpr int64_t mostElements = 1 << 16;
  if (op->getNumRegions() > 0 || op->getNumResults() != 1 || !isPure(op))
    return false;
  if (llvm::any_of(op->getOperands(), [&](Value operand) {
        return operand.getParentBlock()->getParentOp() == region;
      }))
    return false;
  auto branch = dyn_cast<evo::WhileOp>(region);
  if (branch && branch.isBranch())
    return isView(op) || isa<evo::ConstantOp, evo::IotaOp>(op);
  return isView(op) || elementCount(shapeOf(op->getResult(0))) <= mostElements;
}

/// The check stays, since it holds only if a generation runs; but its elements are looked at once.
static void hoistCondition(evo::CheckOp check, evo::LoopOp loop) {
  Value condition = check.getCondition();
  if (rankOf(condition) == 0 || condition.getParentBlock() != loop->getBlock())
    return;
  OpBuilder builder(loop);
  check.getConditionMutable().assign(evo::GraphBuilder(builder, check.getLoc()).any(condition));
}

void hoistInvariants(evo::ProgramOp program) {
  program.walk([](Operation *region) {
    if (!isa<evo::WhileOp, evo::MapOp, evo::LoopOp>(region))
      return;
    for (Operation &op : llvm::make_early_inc_range(region->getRegion(0).front()))
      if (mayLeave(&op, region))
        op.moveBefore(region);
  });
  program.getLoop().walk([&](evo::CheckOp check) { hoistCondition(check, program.getLoop()); });
}

/// A loop outside any map is run step by step, and one inside is part of a kernel.
static void putInMap(evo::WhileOp loop) {
  OpBuilder builder(loop);
  evo::GraphBuilder graph(builder, evo::withoutVariableName(loop.getLoc()));
  SmallVector<Type> rows;
  for (Value result : loop.getResults())
    rows.push_back(RankedTensorType::get(joinShapes({1}, shapeOf(result)), elementTypeOf(result)));
  auto map = evo::MapOp::create(builder, loop.getLoc(), rows, 1, ValueRange());
  for (auto [result, row] : llvm::zip(loop.getResults(), map.getResults()))
    result.replaceAllUsesWith(graph.reshape(row, shapeOf(result)));
  Block *body = builder.createBlock(&map.getBody());
  body->addArgument(RankedTensorType::get({}, builder.getI32Type()), loop.getLoc());
  loop->moveBefore(evo::YieldOp::create(builder, loop.getLoc(), loop.getResults()));
}

static bool holdsLibrarySteps(evo::WhileOp loop) {
  auto stopAt = [](Operation *op) {
    return evo::isLibraryStep(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return loop.walk(stopAt).wasInterrupted();
}

void confineLoops(evo::ProgramOp program) {
  SmallVector<evo::WhileOp> small;
  program.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto loop = dyn_cast<evo::WhileOp>(op);
    bool isSmall = loop && !holdsLibrarySteps(loop) &&
                   workOf(loop.getBody().front()) + (loop.isBranch() ? carriedElements(loop) : 0) <=
                       mostConfinedWork;
    if (isSmall)
      small.push_back(loop);
    return isSmall || isa<evo::MapOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  llvm::for_each(small, putInMap);
}

} // namespace evoc::transforms
