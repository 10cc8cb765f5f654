// Built-ins that combine the elements along an axis.
#include "compiler/frontend/Builtins.h"
#include "compiler/frontend/Coercions.h"
#include "compiler/numerics/Layout.h"

using namespace mlir;
using evoc::evo::Fn;
using evoc::evo::Reduction;

namespace evoc::frontend {

static Value toNumbers(Context &context, const Object &object) {
  return toCommonType(context, object, Need::Number).front();
}

/// The position of the first element that equals the extreme; 0 if all are NaN.
static Value findPosition(evo::GraphBuilder graph, Value source, Value extreme, int64_t axis) {
  ArrayRef<int64_t> shape = shapeOf(source);
  Shape kept(shape);
  kept[axis] = 1;
  Value isExtreme =
      graph.apply(Fn::Equal, {source, graph.broadcast(graph.reshape(extreme, kept), shape)});
  Value length = graph.intConstant(shape[axis]);
  Value positions = graph.apply(Fn::Where, {isExtreme, graph.iota(shape, axis), length});
  return graph.apply(Fn::Mod, {graph.reduce(Reduction::Min, positions, axis), length});
}

static Object reduce(Context &context, Span span, ArrayRef<Object> arguments, Reduction kind,
                     bool givePosition) {
  evo::GraphBuilder graph = context.at(span);
  Value source = toNumbers(context, arguments[0]);
  const auto *written = arguments[1].as<Literal>();
  const auto *second = arguments[1].as<Value>();
  bool isNoAxis = (written && (rankOf(source) == 0 || !written->isInteger)) ||
                  (second && (rankOf(*second) > 0 || isFloat(elementTypeOf(*second))));
  if (isNoAxis && (kind == Reduction::Min || kind == Reduction::Max))
    context.fail(arguments[1].span, "the second argument is an axis, and there is no such axis",
                 "to compare two values, write minimum(a, b) or maximum(a, b)");
  Shape kept(rankOf(source), 1);
  int64_t axis = 0;
  if (arguments[1].isNone()) {
    source = graph.reshape(source, {elementCount(shapeOf(source))});
  } else {
    axis = toAxis(context, arguments[1], rankOf(source));
    kept = Shape(shapeOf(source));
    kept[axis] = 1;
  }
  Value result = graph.reduce(kind, source, axis);
  if (givePosition) {
    checkShape(context, span, shapeOf(source));
    result = findPosition(graph, source, result, axis);
  }
  if (!arguments[2].isNone() && toConstantBool(context, arguments[2], "keepdims"))
    result = graph.reshape(result, kept);
  return {result};
}

/// Of [rows, length], along the last axis and in order. A product with ones is that sum.
static Value sumsWithinGroups(evo::GraphBuilder graph, Value groups) {
  Type element = elementTypeOf(groups);
  int64_t rows = shapeOf(groups)[0], length = shapeOf(groups)[1];
  Shape shape{rows, length, length};
  Value isIncluded = graph.apply(Fn::LessEqual, {graph.iota(shape, 2), graph.iota(shape, 1)});
  Value all = graph.broadcast(graph.reshape(groups, {rows, 1, length}), shape);
  Value terms = graph.apply(Fn::Where, {isIncluded, all, graph.identity(Reduction::Sum, element)});
  Value ones = graph.broadcast(graph.number(element, 1), {length, 1});
  return graph.reshape(graph.dot(terms, ones), {rows, length});
}

/// Of [rows, length], in the order of docs/numerics.md.
static Value cumulativeSums(evo::GraphBuilder graph, Value source) {
  using numerics::scanRadix;
  int64_t rows = shapeOf(source)[0], length = shapeOf(source)[1], largestGroup = 1;
  while (largestGroup * scanRadix < length)
    largestGroup *= scanRadix;
  int64_t padded = llvm::alignTo(length, largestGroup);
  Value nothing = graph.identity(Reduction::Sum, elementTypeOf(source));
  Value totals = graph.pad(source, 1, padded, nothing), result;
  for (int64_t group = 1; group <= largestGroup; group *= scanRadix) {
    int64_t count = std::min(scanRadix, padded / group), groups = rows * padded / group / count;
    Value sums = sumsWithinGroups(graph, graph.reshape(totals, {groups, count}));
    totals = graph.slice(sums, 1, count - 1, 1);
    if (!result) {
      result = sums;
      continue;
    }
    Value before = graph.concat(
        {graph.broadcast(nothing, {groups, 1}), graph.slice(sums, 1, 0, count - 1)}, 1);
    Shape shape{groups, count, group};
    result =
        graph.apply(Fn::Add, {graph.broadcast(graph.reshape(before, {groups, count, 1}), shape),
                              graph.reshape(result, shape)});
  }
  return graph.slice(graph.reshape(result, {rows, padded}), 1, 0, length);
}

static Object cumsum(Context &context, Span span, ArrayRef<Object> arguments) {
  evo::GraphBuilder graph = context.at(span);
  Value source = toNumbers(context, arguments[0]);
  int64_t elements = elementCount(shapeOf(source));
  // Padding at most doubles it.
  checkShape(context, span, {2 * elements / numerics::scanRadix + 1});
  if (arguments[1].isNone())
    source = graph.reshape(source, {elements});
  int64_t axis = arguments[1].isNone() ? 0 : toAxis(context, arguments[1], rankOf(source)),
          last = rankOf(source) - 1;
  source = graph.moveAxis(source, axis, last);
  ArrayRef<int64_t> shape = shapeOf(source);
  Shape lines{elements / shape.back(), shape.back()};
  checkShape(context, span, lines);
  return {graph.moveAxis(graph.reshape(cumulativeSums(graph, graph.reshape(source, lines)), shape),
                         last, axis)};
}

void addReducingBuiltins(std::vector<Builtin> &table) {
  auto add = [&](std::string_view name, Reduction kind, bool givePosition = false) {
    table.push_back({name,
                     {"x", "axis?", "keepdims?"},
                     [=](Context &context, Span span, ArrayRef<Object> arguments) {
                       return reduce(context, span, arguments, kind, givePosition);
                     },
                     /*mayWrap=*/kind == Reduction::Sum || kind == Reduction::Prod});
  };
  add("sum", Reduction::Sum);
  add("prod", Reduction::Prod);
  add("min", Reduction::Min);
  add("max", Reduction::Max);
  add("argmin", Reduction::Min, /*givePosition=*/true);
  add("argmax", Reduction::Max, /*givePosition=*/true);
  table.push_back({"cumsum", {"x", "axis?"}, cumsum, /*mayWrap=*/true});
}

} // namespace evoc::frontend
