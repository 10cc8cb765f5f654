// Rewrites a large scatter of wide rows outside a map as a gather of each cell's last update, which
// is work on many rows; and gives any other large one the form that the library's kernel takes.
// Needs loops confined. Guarantees the same bits.
#include "compiler/costs/Prices.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

#define GEN_PASS_DEF_SHARESCATTERSPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

/// A scatter of `count` updates of `width` elements each, to `cells` places.
class ScatterSharer {
public:
  explicit ScatterSharer(evo::ScatterOp op)
      : op(op), builder(op), place(evo::withoutVariableName(op.getLoc())), graph(builder, place),
        count(elementCount(shapeOf(op.getIndices().front()))),
        cells(elementCount(shapeOf(op).take_front(op.getIndices().size()))),
        width(elementCount(shapeOf(op)) / cells) {}

  /// Null if the scatter is best left as it is.
  Value share() {
    // It passes over the whole base, where a scatter in place touches only what it changes.
    if (count * width < costs::sharedScatterElements || count * width > longestAxis / 2 ||
        cells > count)
      return {};
    return op.getKind() == evo::Update::Set && width >= costs::wideRow ? gatherLastUpdates()
                                                                       : Value();
  }

  void giveEachUpdateAMask() {
    if (count >= costs::sharedScatterUpdates && !op.getUnique() && !op.isUnmasked())
      op.getMaskMutable().assign(graph.broadcast(op.getMask(), shapeOf(op.getIndices().front())));
  }

private:
  Value base() { return graph.reshape(op.getBase(), {cells, width}); }
  Value updates() { return graph.reshape(op.getUpdates(), {count, width}); }
  Value mask() {
    return graph.reshape(graph.broadcast(op.getMask(), shapeOf(op.getIndices().front())), {count});
  }
  Value targets() {
    Value flat = op.getIndices().front();
    for (auto [index, extent] : llvm::drop_begin(llvm::zip(op.getIndices(), shapeOf(op))))
      flat = graph.apply(Fn::Add, {graph.apply(Fn::Mul, flat, extent), index});
    return graph.reshape(flat, {count});
  }

  /// Only the number of each cell's last update is scattered.
  Value gatherLastUpdates() {
    Value none = graph.broadcast(graph.intConstant(-1), {cells}), indices = targets();
    Value numbers = graph.iota({count}, 0);
    Value last = graph.scatter(evo::Update::Set, none, indices, numbers,
                               rankOf(op.getMask()) == 0 ? op.getMask() : mask());
    last.getDefiningOp<evo::ScatterOp>().setUnique(op.getUnique());
    evo::ViewMap byCell{{cells, width}};
    byCell.read(0);
    Value stays = graph.view(graph.apply(Fn::Less, last, 0), byCell), old = base(), all = updates();
    return graph.apply(Fn::Where,
                       {stays, old, graph.gather(all, graph.apply(Fn::Maximum, last, 0))});
  }

  evo::ScatterOp op;
  OpBuilder builder;
  Location place;
  evo::GraphBuilder graph;
  int64_t count, cells, width;
};

} // namespace

EVOC_PASS(ShareScattersPass) {
  SmallVector<evo::ScatterOp> outside;
  getOperation().walk([&](evo::ScatterOp op) {
    if (!evo::isInsideMap(op))
      outside.push_back(op);
  });
  for (evo::ScatterOp op : outside) {
    ScatterSharer sharer(op);
    sharer.giveEachUpdateAMask();
    if (Value shared = sharer.share()) {
      OpBuilder builder(op);
      op.replaceAllUsesWith(evo::GraphBuilder(builder, op.getLoc()).reshape(shared, shapeOf(op)));
    }
  }
  eraseDeadOps(getOperation());
}

} // namespace evoc::transforms
