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
  return {
      graph.moveAxis(graph.reshape(graph.scan(graph.reshape(source, lines)), shape), last, axis)};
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
