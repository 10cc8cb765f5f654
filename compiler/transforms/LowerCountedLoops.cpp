// Turns each evo.for into an evo.while, since kernels and the runtime repeat on a flag. One that
// can make only one pass becomes a branch, and one that can make none goes. Comes last before
// fusion, because ranges know nothing of a counter that is carried.
#include "compiler/analysis/Ranges.h"
#include "compiler/costs/Prices.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

#define GEN_PASS_DEF_LOWERCOUNTEDLOOPSPASS
#include <compiler/transforms/Passes.h.inc>

static void replaceLoop(evo::ForOp loop, Operation *other, ValueRange results) {
  other->getRegion(0).takeBody(loop.getBody());
  loop.replaceAllUsesWith(results);
  loop.erase();
}

evo::WhileOp rewriteAsWhile(evo::ForOp loop, Value entry) {
  OpBuilder builder(loop);
  evo::GraphBuilder graph(builder, evo::withoutVariableName(loop.getLoc()));
  SmallVector<Value> initial{entry ? entry
                                   : graph.apply(Fn::Less, {loop.getFirst(), loop.getEnd()})};
  llvm::append_range(initial, loop.getInitial());
  initial.push_back(loop.getFirst());
  auto open = evo::WhileOp::create(builder, loop.getLoc(), ValueRange(initial).getTypes(), initial,
                                   /*most_trips=*/0);

  Block &body = bodyOf(loop);
  Value counter = body.addArgument(loop.getFirst().getType(), loop.getLoc());
  body.getArgument(0).replaceAllUsesWith(counter);
  body.getArgument(0).setType(initial.front().getType());
  Operation *yield = body.getTerminator();
  builder.setInsertionPoint(yield);
  Value next = graph.apply(Fn::Add, {counter, graph.intConstant(1)});
  yield->insertOperands(0, graph.apply(Fn::Less, {next, loop.getEnd()}));
  yield->insertOperands(yield->getNumOperands(), next);
  replaceLoop(loop, open, open.getResults().drop_front().drop_back());
  return open;
}

EVOC_PASS(LowerCountedLoopsPass) {
  struct Planned {
    evo::ForOp loop;
    int64_t mostTrips, leastFirst;
    bool isEntered;
  };
  SmallVector<Planned> plans;
  Ranges ranges;
  getOperation().walk([&](evo::ForOp loop) {
    plans.push_back({loop, ranges.mostTrips(loop), ranges.of(loop.getFirst()).low,
                     ranges.of(loop.getFirst()).high < ranges.of(loop.getEnd()).low});
  });
  for (auto [loop, mostTrips, leastFirst, isEntered] : plans) {
    if (mostTrips == 0) {
      loop.replaceAllUsesWith(loop.getInitial());
      loop.erase();
      continue;
    }
    OpBuilder builder(loop);
    evo::GraphBuilder graph(builder, evo::withoutVariableName(loop.getLoc()));
    Value entry = isEntered ? graph.boolConstant(true)
                            : graph.apply(Fn::Less, {loop.getFirst(), loop.getEnd()});
    if (mostTrips > 1) {
      rewriteAsWhile(loop, entry).setMostTrips(mostTrips <= costs::mostKnownTrips ? mostTrips : 0);
      continue;
    }
    Value counter = graph.intConstant(leastFirst);
    auto branch =
        evo::IfOp::create(builder, loop.getLoc(), loop.getResultTypes(), entry, loop.getInitial());
    // An index may have lost its clamp to the counter's range, and a load may leave a branch. So
    // the counter must be within that range even where the branch is not taken.
    bodyOf(loop).getArgument(0).replaceAllUsesWith(counter);
    bodyOf(loop).eraseArgument(0);
    replaceLoop(loop, branch, branch.getResults());
  }
}

} // namespace evoc::transforms
