// Takes the few large rows of a map in turn, outside any map, so that all the workers share each.
// Needs maps batched, and loops not yet confined. Guarantees that the rows keep their draws and
// their checks.
#include "compiler/costs/SharingCosts.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

using namespace mlir;

namespace evoc::transforms {

#define GEN_PASS_DEF_OPENMAPSPASS
#include <compiler/transforms/Passes.h.inc>

void openOnlyRow(evo::MapOp map) {
  OpBuilder builder(map);
  evo::GraphBuilder graph(builder, evo::withoutVariableName(map.getLoc()));
  Value first = graph.intConstant(0);
  // Unlike a gather, a view keeps each row of what it reads with the worker that made it.
  for (OpOperand &use : llvm::make_early_inc_range(bodyOf(map).getArgument(0).getUses())) {
    auto own = dyn_cast<evo::GatherOp>(use.getOwner());
    if (!own || own.getIndices().size() > 1 || use.getOperandNumber() != 1)
      continue;
    builder.setInsertionPoint(own);
    own.replaceAllUsesWith(graph.reshape(graph.slice(own.getSource(), 0, 0, 1), shapeOf(own)));
  }
  Operation *yield = bodyOf(map).getTerminator();
  builder.setInsertionPoint(yield);
  for (auto [row, result] : llvm::zip(yield->getOpOperands(), map.getResults()))
    row.set(graph.reshape(row.get(), shapeOf(result)));
  inlineBody(map, first);
}

static void openAsLoop(evo::MapOp map) {
  OpBuilder builder(map);
  evo::GraphBuilder graph(builder, evo::withoutVariableName(map.getLoc()));
  auto blanks = llvm::map_to_vector(map.getResults(), [&](Value result) {
    return graph.broadcast(graph.number(elementTypeOf(result), 0), shapeOf(result));
  });
  Value first = graph.intConstant(0), end = graph.intConstant(map.getRows());
  auto loop = evo::ForOp::create(builder, map.getLoc(), map.getResultTypes(), first, end, blanks);
  loop.getBody().takeBody(map.getBody());
  Block &body = bodyOf(loop);
  builder.setInsertionPoint(body.getTerminator());
  for (auto [row, type] : llvm::zip(body.getTerminator()->getOpOperands(), map.getResultTypes()))
    row.set(graph.scatter(evo::Update::Set, body.addArgument(type, map.getLoc()),
                          body.getArgument(0), row.get(), graph.boolConstant(true)));
  map.replaceAllUsesWith(loop);
  map.erase();
}

EVOC_PASS(OpenMapsPass) {
  evo::ProgramOp program = getOperation();
  // To open one brings those inside it to the outside.
  for (bool hasOpened = true; hasOpened;) {
    SmallVector<evo::MapOp> large;
    program.walk<WalkOrder::PreOrder>([&](evo::MapOp map) {
      if (map.getInputs().empty() && (map.getRows() == 1 || !onlySingleRows) &&
          costs::gainsByOpening(map))
        large.push_back(map);
      return WalkResult::skip();
    });
    for (evo::MapOp map : large)
      map.getRows() == 1 ? openOnlyRow(map) : openAsLoop(map);
    hasOpened = !large.empty();
  }
  eraseDeadOps(program);
}

} // namespace evoc::transforms
