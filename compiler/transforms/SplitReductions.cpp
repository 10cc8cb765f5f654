// Splits a long reduction or product that has few results into chunks, which workers share, and a
// second stage that joins them. Needs maps batched. Guarantees the same bits: a chunk is a whole
// subtree of the order in docs/numerics.md.
#include "compiler/costs/Prices.h"
#include "compiler/numerics/Layout.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

#include <bit>

using namespace mlir;
using evoc::evo::Reduction;
using evoc::numerics::tileLength;

namespace evoc::transforms {

#define GEN_PASS_DEF_SPLITREDUCTIONSPASS
#include <compiler/transforms/Passes.h.inc>

// Less work than this is not worth a second kernel; and so many rows keep any machine busy.
constexpr int64_t leastWork = 1 << 16, enoughRows = 256;

/// A power of two that is at least `unit`.
static int64_t chooseChunk(int64_t length, int64_t results, int64_t unit) {
  constexpr int64_t mostChunks = 2048, leastChunkWork = 1024, mostPartials = 1 << 20;
  int64_t chunks = std::clamp<int64_t>(mostPartials / results, 1, mostChunks);
  int64_t chunk = std::max({unit, leastChunkWork / results, (length + chunks - 1) / chunks});
  return std::bit_ceil<uint64_t>(chunk);
}

/// [..., length, ...] becomes [chunks, ..., chunk, ...].
static Value cut(evo::GraphBuilder graph, Value source, int64_t axis, int64_t chunk,
                 Value padding) {
  Shape shape(shapeOf(source));
  int64_t chunks = llvm::divideCeil(shape[axis], chunk);
  shape[axis] = chunk;
  shape.insert(shape.begin() + axis, chunks);
  return graph.moveAxis(graph.reshape(graph.pad(source, axis, chunks * chunk, padding), shape),
                        axis, 0);
}

/// Joins the first axis in a tree of neighbouring pairs. A tile is folded in halves, which is that
/// tree once the bits of each index within it are reversed.
static Value joinChunks(evo::GraphBuilder graph, Reduction kind, Value partials) {
  partials = graph.materialize(partials);
  partials.setLoc(
      evo::withVariableName(evo::withoutVariableName(partials.getLoc()), "partial_results"));
  Type element = elementTypeOf(partials);
  if (!isFloat(element) || kind == Reduction::Min || kind == Reduction::Max)
    return graph.reduce(kind, partials, 0);
  uint64_t chunks = shapeOf(partials)[0];
  uint32_t tile = std::min<uint64_t>(std::bit_ceil(chunks), tileLength);
  SmallVector<int32_t> order;
  for (uint32_t i = 0; i < llvm::alignTo(chunks, tile); ++i)
    order.push_back(i / tile * tile + llvm::reverseBits(i % tile) / (UINT32_MAX / tile + 1));
  auto type =
      RankedTensorType::get({std::ssize(order)}, IntegerType::get(element.getContext(), 32));
  Value padded = graph.pad(partials, 0, order.size(), graph.identity(kind, element));
  return graph.reduce(
      kind, graph.gather(padded, graph.constant(DenseElementsAttr::get(type, ArrayRef(order)))), 0);
}

static Value split(evo::GraphBuilder graph, evo::ReduceOp op, bool onlyIfTooLong) {
  int64_t axis = op.getAxis(), length = shapeOf(op.getSource())[axis];
  int64_t results = elementCount(shapeOf(op));
  int64_t rows = elementCount(shapeOf(op.getSource()).take_front(axis));
  int64_t chunk = chooseChunk(length, results, tileLength);
  bool lacksRows = rows == 1 || (rows < enoughRows && length >= costs::longRow);
  bool pays = lacksRows && length * results >= leastWork && length >= 4 * chunk;
  if (length <= longestAxis && (onlyIfTooLong || !pays))
    return {};
  Value padding = graph.identity(op.getKind(), elementTypeOf(op));
  Value chunks = cut(graph, op.getSource(), axis, chunk, padding);
  return joinChunks(graph, op.getKind(), graph.reduce(op.getKind(), chunks, axis + 1));
}

/// Stores a transposed matrix that many rows read. Once it is cut, pack-operands cannot see that
/// lanes would gather it.
static Value withContiguousRows(evo::GraphBuilder graph, Value right, int64_t rows) {
  constexpr int64_t leastReuse = 8;
  auto view = right.getDefiningOp<evo::ViewOp>();
  const bool isAcross = view && !view.getAxes().empty() && shapeOf(view).back() > 1 &&
                        view.getAxes().back() != rankOf(view) - 1 &&
                        elementCount(shapeOf(view)) <= elementCount(shapeOf(view.getSource()));
  return isAcross && rows >= leastReuse ? graph.materialize(right) : right;
}

static Value split(evo::GraphBuilder graph, evo::DotOp op, bool onlyIfTooLong) {
  int64_t length = shapeOf(op.getLeft()).back(), results = elementCount(shapeOf(op));
  int64_t rows = results / shapeOf(op).back();
  int64_t chunk = chooseChunk(length, results, numerics::chainLength);
  if (onlyIfTooLong || rows >= enoughRows / 8 || length * results < leastWork || length < 4 * chunk)
    return {};
  // The padding's product is -0, which changes no sum.
  auto cutOperand = [&](Value matrices, int64_t axisFromEnd, double padding) {
    Shape whole = joinShapes(shapeOf(op).drop_back(2), shapeOf(matrices).take_back(2));
    return cut(graph, graph.broadcast(matrices, whole), rankOf(op) - axisFromEnd, chunk,
               graph.number(elementTypeOf(op), padding));
  };
  Value left = cutOperand(op.getLeft(), 1, -0.0);
  Value right = withContiguousRows(graph, op.getRight(), shapeOf(op).end()[-2]);
  return joinChunks(graph, Reduction::Sum, graph.dot(left, cutOperand(right, 2, 0.0)));
}

EVOC_PASS(SplitReductionsPass) {
  evo::ProgramOp program = getOperation();
  program.walk([&](Operation *op) {
    if (!isa<evo::ReduceOp, evo::DotOp>(op) || evo::isInsideMap(op))
      return;
    OpBuilder builder(op);
    evo::GraphBuilder graph(builder, op->getLoc());
    Value joined = isa<evo::DotOp>(op) ? split(graph, cast<evo::DotOp>(op), onlyTooLong)
                                       : split(graph, cast<evo::ReduceOp>(op), onlyTooLong);
    if (joined)
      op->getResult(0).replaceAllUsesWith(joined);
  });
  eraseDeadOps(program);
}

} // namespace evoc::transforms
