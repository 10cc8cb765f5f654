// Rewrites a large scatter outside a map, which one worker would have to make, as work on many
// rows. Needs loops confined. Guarantees the same bits: the updates of any one place keep their
// order, unless they are of ints.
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
    // Each way passes over the whole base, where a scatter in place touches only what it changes.
    if (count * width < costs::sharedScatterElements || count * width > longestAxis / 2 ||
        cells > count)
      return {};
    if (op.getKind() == evo::Update::Set)
      return width >= costs::wideRow ? gatherLastUpdates() : Value();
    if (!isFloat(elementTypeOf(op)) && 8 * parts * cells <= count)
      return joinCopies();
    return {};
  }

private:
  static constexpr int64_t parts = 32;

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

  /// A map of `rows` rows, each of which is what `body` makes of its number.
  Value map(int64_t rows, ArrayRef<int64_t> shape, function_ref<Value(Value)> body) {
    auto made = evo::MapOp::create(
        builder, place, RankedTensorType::get(joinShapes({rows}, shape), elementTypeOf(op)), rows,
        ValueRange());
    const OpBuilder::InsertionGuard restore(builder);
    Block *block = builder.createBlock(&made.getBody(), {}, intType(), place);
    evo::YieldOp::create(builder, place, body(block->getArgument(0)));
    return made.getResult(0);
  }

  Type intType() { return RankedTensorType::get({}, builder.getI32Type()); }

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

  /// Each part of the updates goes to a base of its own.
  Value joinCopies() {
    const bool adds = op.getKind() == evo::Update::Add;
    const evo::Reduction kind = adds ? evo::Reduction::Sum : evo::Reduction::Min;
    const int64_t length = llvm::divideCeil(count, parts);
    Value identity = graph.identity(kind, elementTypeOf(op));
    auto cut = [&](Value whole, Value padding) {
      return graph.reshape(graph.pad(whole, 0, parts * length, padding),
                           joinShapes({parts, length}, shapeOf(whole).drop_front()));
    };
    Value indices = targets(), all = updates(), kept = mask();
    indices = cut(indices, graph.intConstant(0));
    all = cut(all, identity);
    kept = cut(kept, graph.boolConstant(false));
    Value copies = map(parts, {cells, width}, [&](Value part) {
      Value blank = graph.broadcast(identity, {cells, width}), own = graph.gather(indices, part),
            ownUpdates = graph.gather(all, part);
      return graph.scatter(op.getKind(), blank, own, ownUpdates,
                           rankOf(op.getMask()) == 0 ? op.getMask() : graph.gather(kept, part));
    });
    Value joined = graph.reduce(kind, copies, 0);
    return graph.apply(adds ? Fn::Add : Fn::Minimum, {base(), joined});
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
    if (Value shared = ScatterSharer(op).share()) {
      OpBuilder builder(op);
      op.replaceAllUsesWith(evo::GraphBuilder(builder, op.getLoc()).reshape(shared, shapeOf(op)));
    }
  }
  eraseDeadOps(getOperation());
}

} // namespace evoc::transforms
