// Cuts the right operand of a large product into panels of columns, and gives each row of the left
// operand a row of work for each panel. A worker then finds one panel in its cache, row after row,
// and even a few rows make work for many.
// Needs maps batched and what is invariant hoisted. Guarantees the same bits, since an element of a
// product does not depend on the others; and that the panels are made where their matrix is.
#include "compiler/costs/Prices.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

#define GEN_PASS_DEF_TILEPRODUCTSPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

/// What a warp takes in a step.
constexpr int64_t widestPanel = kernel::warpThreads * kernel::partsPerThread;

/// Whether the elements of each row lie side by side, or are yet to be computed.
bool liesByRows(Value matrix) {
  auto view = matrix.getDefiningOp<evo::ViewOp>();
  return !view || rankOf(view.getSource()) == 0 || view.getAxes().back() == 1;
}

/// A matrix by a vector is tiled as the vector by the transposed matrix.
bool isTakenTransposed(evo::DotOp dot) { return rankOf(dot) == 2 && shapeOf(dot)[1] == 1; }

bool isWorthTiling(evo::DotOp dot) {
  // A smaller matrix stays in the second-level cache whole. The result passes through memory once
  // more, which a short inner axis would not make up for.
  constexpr int64_t leastBytes = 1 << 20, leastInner = 128, mostResults = 1 << 22;
  // With fewer rows, to copy the matrix would cost more than the product does.
  constexpr int64_t leastRowsToCopy = 32;
  const bool isTransposed = isTakenTransposed(dot);
  Value matrix = isTransposed ? dot.getLeft() : dot.getRight();
  if (evo::isInsideMap(dot) || rankOf(matrix) != 2)
    return false;
  const int64_t results = elementCount(shapeOf(dot)), columns = shapeOf(matrix)[!isTransposed];
  const bool isCopiedOnce = matrix.getParentBlock() != dot->getBlock() && matrix.getDefiningOp();
  // Lanes would otherwise transpose it, once for each row.
  const int64_t leastRows = liesByRows(matrix) == isTransposed
                                ? (isCopiedOnce ? 1 : 2)
                                : (isCopiedOnce ? costs::productRows : leastRowsToCopy);
  return kernel::bytesOf(matrix) >= leastBytes && shapeOf(matrix)[isTransposed] >= leastInner &&
         columns >= 2 * widestPanel && results <= mostResults && results / columns >= leastRows;
}

/// [k, n] becomes [panels, k, width].
Value storePanels(Value right, int64_t panels, int64_t width, Location place) {
  OpBuilder builder(place.getContext());
  builder.setInsertionPointAfterValue(right);
  evo::GraphBuilder graph(builder, place);
  Value padded = graph.pad(right, 1, panels * width, graph.number(elementTypeOf(right), 0));
  return evo::GraphBuilder(builder, evo::withVariableName(place, "panels"))
      .materialize(graph.moveAxis(graph.reshape(padded, {shapeOf(right)[0], panels, width}), 1, 0));
}

/// So that it is not computed or transposed again for each panel.
Value storedOnce(evo::GraphBuilder graph, Value left) {
  if (auto view = left.getDefiningOp<evo::ViewOp>();
      view && !view.getAxes().empty() && view.getAxes().back() == rankOf(view) - 1)
    return graph.view(storedOnce(graph, view.getSource()), evo::ViewMap::of(view));
  Operation *op = left.getDefiningOp();
  return !op || isa<evo::ParamOp, evo::ConstantOp>(op) ? left : graph.materialize(left);
}

void tile(evo::DotOp dot) {
  constexpr int64_t widestVector = 16;
  const Location place = evo::withoutVariableName(dot.getLoc());
  OpBuilder builder(dot);
  evo::GraphBuilder graph(builder, place);
  Value vectors = dot.getLeft(), matrix = dot.getRight();
  if (isTakenTransposed(dot)) {
    std::swap(vectors, matrix);
    builder.setInsertionPointAfterValue(matrix);
    matrix = graph.moveAxis(matrix, 0, 1);
    builder.setInsertionPoint(dot);
  }
  const int64_t inner = shapeOf(matrix)[0], columns = shapeOf(matrix)[1];
  const int64_t rows = elementCount(shapeOf(dot)) / columns;
  const int64_t panels = llvm::divideCeil(columns, widestPanel),
                width = llvm::alignTo(llvm::divideCeil(columns, panels), widestVector),
                height = llvm::alignTo(rows, costs::productRows);

  // In two divisions, which show that the rows of a step share their panel.
  Value number = graph.iota({panels * height}, 0);
  Value panel = graph.apply(Fn::FloorDiv, graph.apply(Fn::FloorDiv, number, costs::productRows),
                            height / costs::productRows);
  Value row = graph.apply(
      Fn::Minimum, graph.apply(Fn::Sub, {number, graph.apply(Fn::Mul, panel, height)}), rows - 1);
  Value left = graph.gather(graph.reshape(storedOnce(graph, vectors), {rows, inner}), row);
  Value right = graph.gather(storePanels(matrix, panels, width, place), panel);
  Value tiles =
      evo::GraphBuilder(builder, evo::withVariableName(place, "tiles"))
          .materialize(graph.dot(graph.reshape(left, {panels * height, 1, inner}), right));

  Value byRow = graph.moveAxis(graph.reshape(tiles, {panels, height, width}), 0, 1);
  Value whole =
      graph.reshape(graph.materialize(graph.slice(byRow, 0, 0, rows)), {rows, panels * width});
  dot.replaceAllUsesWith(graph.reshape(graph.slice(whole, 1, 0, columns), shapeOf(dot)));
}

} // namespace

EVOC_PASS(TileProductsPass) {
  SmallVector<evo::DotOp> large;
  getOperation().walk([&](evo::DotOp dot) {
    if (isWorthTiling(dot))
      large.push_back(dot);
  });
  llvm::for_each(large, tile);
  eraseDeadOps(getOperation());
}

} // namespace evoc::transforms
