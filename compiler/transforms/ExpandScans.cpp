// Writes each running sum with the other primitives, so that it fuses, and workers share its
// groups. Guarantees the order of docs/numerics.md.
#include "compiler/costs/Prices.h"
#include "compiler/numerics/Layout.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

using namespace mlir;
using evoc::evo::Fn;
using evoc::evo::Reduction;

namespace evoc::transforms {

#define GEN_PASS_DEF_EXPANDSCANSPASS
#include <compiler/transforms/Passes.h.inc>

/// Along the last axis and in order. A product with ones is that sum.
static Value sumsWithinGroups(evo::GraphBuilder graph, Value groups) {
  Type element = elementTypeOf(groups);
  ArrayRef<int64_t> rows = shapeOf(groups).drop_back();
  const int64_t length = shapeOf(groups).back(), last = rankOf(groups);
  const Shape shape = joinShapes(rows, {length, length});
  Value isIncluded =
      graph.apply(Fn::LessEqual, {graph.iota(shape, last), graph.iota(shape, last - 1)});
  Value all = graph.broadcast(graph.reshape(groups, joinShapes(rows, {1, length})), shape);
  Value terms = graph.apply(Fn::Where, {isIncluded, all, graph.identity(Reduction::Sum, element)});
  Value ones = graph.broadcast(graph.number(element, 1), {length, 1});
  return graph.reshape(graph.dot(terms, ones), shapeOf(groups));
}

/// Whether it is a matrix that memory holds by columns, as when the sums run down a population.
static bool liesByColumns(Value source) {
  auto view = source.getDefiningOp<evo::ViewOp>();
  return view && rankOf(view) == 2 && shapeOf(view)[0] >= costs::wideRow &&
         view.getAxes() == ArrayRef<int64_t>{1, 0};
}

/// The axes before the last two stay as they are, since they may be a kernel's rows.
static Value cumulativeSums(evo::GraphBuilder graph, Value source, bool isByColumns) {
  using numerics::scanRadix;
  const int64_t last = rankOf(source) - 1;
  if (shapeOf(source)[last - 1] >= (isByColumns ? 2 : costs::manyRows)) {
    const Shape apart = joinShapes(shapeOf(source).drop_back(), {1, shapeOf(source).back()});
    return graph.reshape(cumulativeSums(graph, graph.reshape(source, apart), isByColumns),
                         shapeOf(source));
  }
  auto within = [&](ArrayRef<int64_t> own) {
    return joinShapes(shapeOf(source).drop_back(2), own);
  };
  auto storeByColumns = [&](Value value) {
    const int64_t end = rankOf(value) - 1;
    return graph.moveAxis(graph.materialize(graph.moveAxis(value, 0, end)), end, 0);
  };
  int64_t rows = shapeOf(source)[last - 1], length = shapeOf(source)[last], largestGroup = 1;
  while (largestGroup * scanRadix < length)
    largestGroup *= scanRadix;
  int64_t padded = llvm::alignTo(length, largestGroup);
  Value nothing = graph.identity(Reduction::Sum, elementTypeOf(source));
  Value totals = graph.pad(source, last, padded, nothing), result;
  // In a row's own memory a copy costs less than to find each element's group.
  const bool isStored = length > scanRadix && length < costs::longRow && !isByColumns;
  if (isStored && padded > length)
    totals = graph.materialize(totals);
  // The result has an axis for each level, so that no element needs a division to find its group.
  Shape levels;
  for (int64_t group = 1; group <= largestGroup; group *= scanRadix)
    levels.insert(levels.begin(), std::min(scanRadix, padded / group));
  const Shape shape = within(joinShapes({rows}, levels));
  for (int64_t group = 1; group <= largestGroup; group *= scanRadix) {
    int64_t count = std::min(scanRadix, padded / group), groups = rows * padded / group / count;
    Value sums = sumsWithinGroups(graph, graph.reshape(totals, within({groups, count})));
    if (isByColumns && length > scanRadix)
      sums = storeByColumns(sums);
    totals = graph.slice(sums, last, count - 1, 1);
    if (!result) {
      result = graph.reshape(sums, shape);
      continue;
    }
    Value before = graph.concat(
        {graph.broadcast(nothing, within({groups, 1})), graph.slice(sums, last, 0, count - 1)},
        last);
    Shape own = shape;
    std::fill_n(own.rbegin(), llvm::Log2_64(group) / llvm::Log2_64(scanRadix), 1);
    result = graph.apply(Fn::Add, {graph.broadcast(graph.reshape(before, own), shape), result});
  }
  if (isStored)
    result = graph.materialize(result);
  return graph.slice(graph.reshape(result, within({rows, padded})), last, 0, length);
}

EVOC_PASS(ExpandScansPass) {
  getOperation().walk([](evo::ScanOp scan) {
    OpBuilder builder(scan);
    evo::GraphBuilder graph(builder, evo::withoutVariableName(scan.getLoc()));
    Value sums = cumulativeSums(graph, scan.getSource(), liesByColumns(scan.getSource()));
    sums.getDefiningOp()->setLoc(scan.getLoc());
    scan.replaceAllUsesWith(sums);
    scan.erase();
  });
}

} // namespace evoc::transforms
