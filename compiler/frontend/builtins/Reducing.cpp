// Built-ins that combine or order the elements along an axis.
#include "compiler/frontend/Builtins.h"
#include "compiler/frontend/Coercions.h"

using namespace mlir;
using evoc::evo::Fn;
using evoc::evo::Reduction;

namespace evoc::frontend {

static Value toNumbers(Context &context, const Object &object) {
  return toCommonType(context, object, context.builder.getI32Type()).front();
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
  if (arguments[1].as<Literal>() && rankOf(source) == 0 &&
      (kind == Reduction::Min || kind == Reduction::Max))
    context.fail(arguments[1].span, "the second argument is an axis, and a scalar has none",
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
  if (givePosition)
    result = findPosition(graph, source, result, axis);
  if (!arguments[2].isNone() && toConstantBool(context, arguments[2], "keepdims"))
    result = graph.reshape(result, kept);
  return {result};
}

static Object topk(Context &context, Span span, ArrayRef<Object> arguments) {
  Value scores = toNumbers(context, arguments[0]);
  if (rankOf(scores) != 1)
    context.fail(arguments[0].span,
                 fmt::format("the scores must be a vector, but this is {}", describe({scores})));
  if (context.phase.inObjective)
    context.fail(span, "sorting inside an objective is not supported yet");
  int64_t k = toConstantInt(context, arguments[1], "k"), count = shapeOf(scores)[0];
  if (k < 1 || k > count)
    context.fail(arguments[1].span,
                 fmt::format("cannot take the best {} of {} scores: k must be from 1 to {}", k,
                             count, count));
  bool largest = !arguments[2].isNone() && toConstantBool(context, arguments[2], "largest");
  return {context.at(span).topk(scores, k, largest)};
}

void addReducingBuiltins(std::vector<Builtin> &table) {
  auto add = [&](std::string_view name, Reduction kind, bool givePosition = false) {
    table.push_back({name,
                     {"x", "axis?", "keepdims?"},
                     [=](Context &context, Span span, ArrayRef<Object> arguments) {
                       return reduce(context, span, arguments, kind, givePosition);
                     }});
  };
  add("sum", Reduction::Sum);
  add("prod", Reduction::Prod);
  add("min", Reduction::Min);
  add("max", Reduction::Max);
  add("argmin", Reduction::Min, /*givePosition=*/true);
  add("argmax", Reduction::Max, /*givePosition=*/true);
  table.push_back({"topk", {"scores", "k", "largest?"}, topk});
}

} // namespace evoc::frontend
