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

/// The axes before the last two stay as they are, since they may be a kernel's rows.
static Value cumulativeSums(evo::GraphBuilder graph, Value source) {
  using numerics::scanRadix;
  const int64_t last = rankOf(source) - 1;
  if (shapeOf(source)[last - 1] >= costs::manyRows) {
    const Shape apart = joinShapes(shapeOf(source).drop_back(), {1, shapeOf(source).back()});
    return graph.reshape(cumulativeSums(graph, graph.reshape(source, apart)), shapeOf(source));
  }
  auto within = [&](ArrayRef<int64_t> own) {
    return joinShapes(shapeOf(source).drop_back(2), own);
  };
  int64_t rows = shapeOf(source)[last - 1], length = shapeOf(source)[last], largestGroup = 1;
  while (largestGroup * scanRadix < length)
    largestGroup *= scanRadix;
  int64_t padded = llvm::alignTo(length, largestGroup);
  Value nothing = graph.identity(Reduction::Sum, elementTypeOf(source));
  Value totals = graph.pad(source, last, padded, nothing), result;
  // In a row's own memory a copy costs less than to find each element's group.
  const bool isStored = length > scanRadix && length < costs::longRow;
  if (isStored)
    totals = graph.materialize(totals);
  for (int64_t group = 1; group <= largestGroup; group *= scanRadix) {
    int64_t count = std::min(scanRadix, padded / group), groups = rows * padded / group / count;
    Value sums = sumsWithinGroups(graph, graph.reshape(totals, within({groups, count})));
    totals = graph.slice(sums, last, count - 1, 1);
    if (!result) {
      result = sums;
      continue;
    }
    Value before = graph.concat(
        {graph.broadcast(nothing, within({groups, 1})), graph.slice(sums, last, 0, count - 1)},
        last);
    const Shape shape = within({groups, count, group});
    result = graph.apply(Fn::Add,
                         {graph.broadcast(graph.reshape(before, within({groups, count, 1})), shape),
                          graph.reshape(result, shape)});
  }
  if (isStored)
    result = graph.materialize(result);
  return graph.slice(graph.reshape(result, within({rows, padded})), last, 0, length);
}

EVOC_PASS(ExpandScansPass) {
  getOperation().walk([](evo::ScanOp scan) {
    OpBuilder builder(scan);
    evo::GraphBuilder graph(builder, evo::withoutVariableName(scan.getLoc()));
    Value sums = cumulativeSums(graph, scan.getSource());
    sums.getDefiningOp()->setLoc(scan.getLoc());
    scan.replaceAllUsesWith(sums);
    scan.erase();
  });
}

} // namespace evoc::transforms
