// Built-ins that make a tensor from a shape: fills, ranges and draws.
#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/Builtins.h"

using namespace mlir;
using evoc::evo::Distribution;
using evoc::evo::Fn;

namespace evoc::frontend {

/// Like spreadOver, but a scalar stays one.
static Value toArgumentOfDraw(Context &context, const Object &object, Type element,
                              std::string_view what, ArrayRef<int64_t> shape) {
  Value tensor = toTensorOf(context, object, element, what);
  return rankOf(tensor) == 0 ? tensor : spreadOver(context, object, tensor, shape);
}

static Value withType(Context &context, Span span, const Object &value, const Object &type) {
  return type.isNone() ? toTensor(context, value)
                       : convert(context, span, value, toElementType(context, type));
}

static Object fill(Context &context, Span span, ArrayRef<Object> arguments) {
  Shape shape = toShape(context, arguments[0]);
  Value value = withType(context, span, arguments[1], arguments[2]);
  return {spreadOver(context, arguments[1], value, shape)};
}

static Object arange(Context &context, Span span, ArrayRef<Object> arguments) {
  for (const Object &each : arguments.take_front(3))
    if (!each.isNone() && isa<FloatType>(elementTypeOf(toTensor(context, each))))
      context.fail(each.span, "'arange' takes whole numbers",
                   "for fractions, write linspace(start, stop, n)");
  auto number = [&](size_t index, int64_t absent) {
    return arguments[index].isNone()
               ? absent
               : toConstantInt(context, arguments[index], "an argument of arange");
  };
  int64_t start = number(0, 0), stop = number(1, start), step = number(2, 1);
  if (arguments[1].isNone())
    start = 0;
  if (step == 0)
    context.fail(arguments[2].span, "the step cannot be 0");
  Shape shape{std::max<int64_t>(llvm::divideCeilSigned(stop - start, step), 0)};
  checkShape(context, span, shape);
  evo::GraphBuilder graph = context.at(span);
  Value values = graph.iota(shape, 0);
  if (step != 1)
    values = graph.apply(Fn::Mul, {values, graph.intConstant(step)});
  if (start != 0)
    values = graph.apply(Fn::Add, {values, graph.intConstant(start)});
  return {withType(context, span, {values, span}, arguments[3])};
}

/// `real`, unless one is given or a bound is wider.
static Type typeOfDraw(Context &context, const Object &type, ArrayRef<Object> bounds = {}) {
  if (!type.isNone() && !isFloat(toElementType(context, type)))
    context.fail(type.span, "the type of a draw must be real, f32 or f64");
  if (!type.isNone())
    return toElementType(context, type);
  for (const Object &bound : bounds)
    if (const auto *tensor = bound.as<Value>(); tensor && elementTypeOf(*tensor).isF64())
      return elementTypeOf(*tensor);
  return context.real;
}

static Object uniform(Context &context, Span span, ArrayRef<Object> arguments) {
  Shape shape = toShape(context, arguments[0]);
  Value unit = context.draw(span, Distribution::Uniform,
                            typeOfDraw(context, arguments[3], arguments.slice(1, 2)), shape);
  if (arguments[1].isNone() && arguments[2].isNone())
    return {unit};
  evo::GraphBuilder graph = context.at(span);
  auto bound = [&](const Object &given, float absent) {
    return given.isNone() ? graph.number(elementTypeOf(unit), absent)
                          : toArgumentOfDraw(context, given, elementTypeOf(unit), "a bound", shape);
  };
  Value low = bound(arguments[1], 0), high = bound(arguments[2], 1);
  Value offset = graph.apply(Fn::Mul, {graph.apply(Fn::Sub, {high, low}), unit});
  Value value = graph.apply(Fn::Add, {low, offset});
  // Rounding can reach the upper bound, which is never returned.
  return {graph.apply(Fn::Where, {graph.apply(Fn::Equal, {value, high}), low, value})};
}

static Object normal(Context &context, Span span, ArrayRef<Object> arguments) {
  Shape shape = toShape(context, arguments[0]);
  return {context.draw(span, Distribution::Normal, typeOfDraw(context, arguments[1]), shape)};
}

static Object bits(Context &context, Span span, ArrayRef<Object> arguments) {
  return {context.draw(span, Distribution::Bits, context.builder.getI64Type(),
                       toShape(context, arguments[0]))};
}

static Object randint(Context &context, Span span, ArrayRef<Object> arguments) {
  Shape shape = toShape(context, arguments[0]);
  Value count = toArgumentOfDraw(context, arguments[1], context.builder.getI32Type(), "n", shape);
  evo::GraphBuilder graph = context.at(span);
  Value one = graph.intConstant(1);
  context.forbid(arguments[1].span, graph.apply(Fn::Less, {count, one}),
                 "randint needs n to be at least 1");
  return {graph.apply(Fn::Scale,
                      {context.draw(span, Distribution::Bits, context.builder.getI64Type(), shape),
                       graph.apply(Fn::Maximum, {count, one})})};
}

void addMakingBuiltins(std::vector<Builtin> &table) {
  table.push_back({"fill", {"shape", "value", "type?"}, fill});
  table.push_back({"arange", {"start", "stop?", "step?", "type?"}, arange});
  table.push_back({"uniform", {"shape", "lo?", "hi?", "type?"}, uniform});
  table.push_back({"normal", {"shape", "type?"}, normal});
  table.push_back({"_bits", {"shape"}, bits});
  table.push_back({"randint", {"shape", "n"}, randint});
}

} // namespace evoc::frontend
