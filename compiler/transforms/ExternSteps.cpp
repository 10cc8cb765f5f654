// Suits external calls to the executors, which know nothing of masks.
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/schedule/ScheduleCpu.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

#define GEN_PASS_DEF_PACKEXTERNSPASS
#define GEN_PASS_DEF_FEEDEXTERNSPASS
#include <compiler/transforms/Passes.h.inc>

// Moves the active rows of each masked call to the top, in their order, and their scores back.
// Needs the calls lifted. Guarantees that no score of a row that was left out is read.
EVOC_PASS(PackExternsPass) {
  getOperation().walk([](evo::ExternOp call) {
    Value active = call.getActive();
    if (!active || !elementTypeOf(active).isInteger(1))
      return;
    OpBuilder builder(call);
    evo::GraphBuilder graph(builder, evo::withoutVariableName(call.getLoc()));
    const int64_t rows = call.getRows();
    auto asRows = [&](Value value) { return Shape{rows, elementCount(shapeOf(value)) / rows}; };
    Value flags = graph.convert(active, builder.getI32Type());
    Value order = graph.topk(flags, rows, /*largest=*/true);
    Value places = graph.apply(
        Fn::Where, {active, graph.topk(order, rows, /*largest=*/false), graph.intConstant(0)});
    Value source = graph.gather(graph.reshape(call.getSource(), asRows(call.getSource())), order);
    Value count = graph.reshape(graph.reduce(evo::Reduction::Sum, flags, 0), {1});
    Value scores = evo::ExternOp::create(builder, call.getLoc(), call.getType().clone(asRows(call)),
                                         call.getName(), call.getNumber(), rows, source, count);
    Value chosen = graph.apply(
        Fn::Where, {graph.broadcast(graph.reshape(active, {rows, 1}), asRows(call)),
                    graph.gather(scores, places), graph.number(elementTypeOf(call), NAN)});
    call.replaceAllUsesWith(graph.reshape(chosen, shapeOf(call)));
    call.erase();
  });
}

// Lets a call take its rows as the kernel before it makes them.
// Needs the states settled, and the arena not yet planned.
EVOC_PASS(FeedExternsPass) {
  getOperation().walk([](kernel::ExternOp call) {
    call.setFed(call.getRows() > 1 && kernel::canFeed(call->getPrevNode(), call));
    if (call.getFed() && call.getExchanges())
      call.setRowGranule(largestRowGranule(cast<kernel::RowsOp>(call->getPrevNode())));
  });
}

} // namespace evoc::transforms
