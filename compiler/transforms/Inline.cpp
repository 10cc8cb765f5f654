// Flattens the graph's regions, so that fusion sees across them.
// Guarantees that what a role was stays in the locations of its ops, and only there.
#include "compiler/transforms/Passes.h"
#include "dialects/evo/Origin.h"

#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace evoc::transforms {

static void replaceByMap(evo::EvaluateOp evaluate) {
  OpBuilder builder(evaluate);
  auto map = evo::MapOp::create(
      builder, evo::withVariableName(evaluate.getLoc(), evaluate.getName()),
      evaluate.getResultTypes(), shapeOf(evaluate.getInputs()[0])[0], evaluate.getInputs());
  map.getBody().takeBody(evaluate.getBody());
  evaluate.replaceAllUsesWith(map);
  evaluate.erase();
}

void inlineRoles(evo::ProgramOp program) {
  program.walk([](Operation *role) {
    if (auto evaluate = dyn_cast<evo::EvaluateOp>(role))
      return replaceByMap(evaluate);
    if (!isa<evo::MutateOp, evo::CrossoverOp, evo::SelectOp>(role))
      return;
    Block &body = role->getRegion(0).front();
    for (auto [argument, input] : llvm::zip(body.getArguments(), role->getOperands()))
      argument.replaceAllUsesWith(input);
    SmallVector<Value> results = body.getTerminator()->getOperands();
    for (Value result : results)
      if (Operation *last = result.getDefiningOp())
        last->setLoc(evo::withVariableName(last->getLoc(), evo::variableNameOf(role->getLoc())));
    body.getTerminator()->erase();
    role->getBlock()->getOperations().splice(role->getIterator(), body.getOperations());
    role->replaceAllUsesWith(results);
    role->erase();
  });
}

void inlineObserve(evo::ProgramOp program) {
  evo::LoopOp loop = program.getLoop();
  if (loop.getObserve().empty())
    return;
  Block &observe = loop.getObserve().front();
  for (Operation *end : {loop.getOperation(), loop.getGeneration().front().getTerminator()}) {
    IRMapping states;
    states.map(observe.getArguments(), end->getOperands());
    OpBuilder builder(end);
    for (Operation &op : observe.without_terminator())
      builder.clone(op, states);
  }
  observe.erase();
}

} // namespace evoc::transforms
