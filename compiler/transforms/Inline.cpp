// Flattens the graph's regions, so that fusion sees across them.
// Guarantees that what a role was stays in the locations of its ops, and only there.
#include "compiler/transforms/Passes.h"
#include "dialects/evo/Origin.h"

#include <mlir/IR/IRMapping.h>
#include <mlir/IR/PatternMatch.h>

using namespace mlir;

namespace evoc::transforms {

#define GEN_PASS_DEF_INLINEROLESPASS
#define GEN_PASS_DEF_EXPANDCOMPOSITESPASS
#define GEN_PASS_DEF_INLINEOBSERVEPASS
#include <compiler/transforms/Passes.h.inc>

static void replaceByMap(evo::EvaluateOp evaluate) {
  OpBuilder builder(evaluate);
  auto map = evo::MapOp::create(
      builder, evo::withVariableName(evaluate.getLoc(), evaluate.getName()),
      evaluate.getResultTypes(), shapeOf(evaluate.getInputs()[0])[0], evaluate.getInputs());
  map.getBody().takeBody(evaluate.getBody());
  evaluate.replaceAllUsesWith(map);
  evaluate.erase();
}

void inlineBody(Operation *op, ValueRange arguments) {
  Operation *yield = bodyOf(op).getTerminator();
  IRRewriter rewriter(op);
  rewriter.inlineBlockBefore(&bodyOf(op), op, arguments);
  for (Value result : yield->getOperands())
    if (Operation *last = result.getDefiningOp())
      last->setLoc(evo::withVariableName(last->getLoc(), evo::variableNameOf(op->getLoc())));
  rewriter.replaceOp(op, yield->getOperands());
  yield->erase();
}

void inlineRoles(evo::ProgramOp program) {
  program.walk([](Operation *role) {
    if (auto evaluate = dyn_cast<evo::EvaluateOp>(role))
      replaceByMap(evaluate);
    else if (role->hasTrait<evo::Role>())
      inlineBody(role, role->getOperands());
  });
}

EVOC_PASS(InlineRolesPass) { inlineRoles(getOperation()); }

EVOC_PASS(ExpandCompositesPass) {
  getOperation().walk([](evo::CompositeOp op) { inlineBody(op, op.getInputs()); });
}

EVOC_PASS(InlineObservePass) {
  evo::LoopOp loop = getOperation().getLoop();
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
