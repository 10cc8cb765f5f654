// A loop that adds a little to every element of a large tensor, as a convolution's does, spends its
// time on loading and storing that tensor. Several passes written out fuse into one sweep.
// Needs the roles inlined. Guarantees that every op is done as often as before, and in that order.
#include "compiler/analysis/Ranges.h"
#include "compiler/costs/GraphCosts.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

#include <mlir/IR/IRMapping.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

#define GEN_PASS_DEF_UNROLLACCUMULATIONSPASS
#include <compiler/transforms/Passes.h.inc>

/// How many elements the loop carries, if each goes into nothing but its own next value; or else 0.
static int64_t countAccumulated(evo::ForOp loop) {
  int64_t elements = 0;
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    Value value = carried;
    while (value.hasOneUse() && isa<evo::ApplyOp>(*value.user_begin()) &&
           value.user_begin()->getResult(0).getType() == carried.getType())
      value = value.user_begin()->getResult(0);
    if (!value.hasOneUse() || &*value.use_begin() != loop.getTiedLoopYieldedValue(carried))
      return 0;
    elements += elementCount(shapeOf(carried));
  }
  return elements;
}

/// How many passes are worth writing out.
static int64_t choosePasses(evo::ForOp loop) {
  constexpr int64_t leastElements = 256, mostWorkPerElement = 16, mostPasses = 12, mostOps = 512;
  Block &body = bodyOf(loop);
  const int64_t elements = countAccumulated(loop);
  const bool isPlain = llvm::none_of(body, [](Operation &op) {
    return op.getNumRegions() > 0 || op.hasTrait<evo::OwnStep>() ||
           isa<evo::ScatterOp, evo::SortOp, evo::ScanOp>(op);
  });
  // Lanes go across rows that are so narrow and small, and each keeps its operands for a loop.
  const bool suitsLanes =
      evo::isInsideMap(loop) && llvm::all_of(loop.getResults(), [](Value result) {
        return rankOf(result) > 1 && shapeOf(result).back() > 1 &&
               shapeOf(result).back() < costs::wideRow &&
               kernel::bytesOf(result) <= 2 * costs::mostBytesPerLane;
      });
  if (elements < leastElements || !isPlain || suitsLanes)
    return 1;
  // A body that has been written out already adds so many terms.
  const int64_t terms = llvm::count_if(body, [&](Operation &op) {
    auto apply = dyn_cast<evo::ApplyOp>(op);
    return apply && apply.getFn() == Fn::Add &&
           llvm::is_contained(loop.getResultTypes(), apply.getType());
  });
  const int64_t share = std::max<int64_t>(terms, 1);
  if (costs::workOf(body).all() > static_cast<double>(mostWorkPerElement * share * elements))
    return 1;
  return std::min<int64_t>(mostPasses / share, mostOps / std::ssize(body.getOperations()));
}

/// Returns the carried values after them.
static SmallVector<Value> writePasses(OpBuilder &builder, evo::ForOp loop, Value firstCounter,
                                      int64_t count, SmallVector<Value> carried) {
  evo::GraphBuilder graph(builder, evo::withoutVariableName(loop.getLoc()));
  Block &body = bodyOf(loop);
  for (int64_t pass = 0; pass < count; ++pass) {
    IRMapping own;
    own.map(body.getArgument(0), graph.apply(Fn::Add, firstCounter, pass));
    own.map(loop.getRegionIterArgs(), carried);
    for (Operation &op : body.without_terminator())
      builder.clone(op, own);
    carried = llvm::map_to_vector(loop.getYieldedValues(),
                                  [&](Value next) { return own.lookupOrDefault(next); });
  }
  return carried;
}

EVOC_PASS(UnrollAccumulationsPass) {
  getOperation().walk([](evo::ForOp loop) {
    Ranges ranges;
    const Range first = ranges.of(loop.getFirst()), end = ranges.of(loop.getEnd());
    const int64_t trips = end.low - first.low;
    if (!first.isExact() || !end.isExact() || trips < 2 || trips > costs::mostKnownTrips)
      return;
    const int64_t passes = choosePasses(loop);
    if (passes < 2)
      return;
    OpBuilder builder(loop);
    evo::GraphBuilder graph(builder, evo::withoutVariableName(loop.getLoc()));
    SmallVector<Value> carried(loop.getInitial());
    const int64_t each = trips <= passes ? trips : (passes + 1) / 2, rounds = trips / each;
    const int64_t looped = rounds > 1 ? rounds * each : 0;
    if (looped > 0) {
      auto shorter = evo::ForOp::create(builder, loop.getLoc(), loop.getResultTypes(),
                                        graph.intConstant(0), graph.intConstant(rounds), carried);
      const OpBuilder::InsertionGuard restore(builder);
      Block *body = builder.createBlock(&shorter.getBody());
      for (BlockArgument argument : bodyOf(loop).getArguments())
        body->addArgument(argument.getType(), argument.getLoc());
      Value done = graph.apply(Fn::Mul, body->getArgument(0), each);
      evo::YieldOp::create(builder, loop.getLoc(),
                           writePasses(builder, loop, graph.apply(Fn::Add, {loop.getFirst(), done}),
                                       each, SmallVector<Value>(shorter.getRegionIterArgs())));
      carried = shorter.getResults();
    }
    loop.replaceAllUsesWith(
        writePasses(builder, loop, graph.intConstant(first.low + looped), trips - looped, carried));
    loop.erase();
  });
}

} // namespace evoc::transforms
