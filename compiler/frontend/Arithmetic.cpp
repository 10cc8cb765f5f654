#include "compiler/frontend/Arithmetic.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::frontend {

Shape broadcastShape(Context &context, Span span, ArrayRef<Object> objects,
                     ArrayRef<Value> tensors) {
  auto agree = [](ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
    return llvm::all_of(llvm::zip(llvm::reverse(a), llvm::reverse(b)), [](auto extents) {
      auto [first, second] = extents;
      return first == second || first == 1 || second == 1;
    });
  };
  Shape shape;
  for (auto [index, tensor] : llvm::enumerate(tensors)) {
    ArrayRef<int64_t> own = shapeOf(tensor);
    for (size_t earlier = 0; earlier < index; ++earlier) {
      ArrayRef<int64_t> other = shapeOf(tensors[earlier]);
      if (agree(other, own))
        continue;
      bool perRow = other.front() == own.front() && std::min(other.size(), own.size()) == 1;
      context.fail(
          span,
          fmt::format("the shapes {} and {} do not match", formatShape(other), formatShape(own)),
          perRow ? "for one value per row, write v[:, none]" : "",
          {{objects[earlier].span, formatShape(other)}, {objects[index].span, formatShape(own)}});
    }
    if (own.size() > shape.size())
      shape.insert(shape.begin(), own.size() - shape.size(), 1);
    for (auto [extent, wanted] : llvm::zip(llvm::reverse(shape), llvm::reverse(own)))
      extent = std::max(extent, wanted);
  }
  checkShape(context, span, shape);
  return shape;
}

Value applyBroadcast(Context &context, Span span, Fn fn, ArrayRef<Object> objects,
                     SmallVector<Value> tensors) {
  Shape shape = broadcastShape(context, span, objects, tensors);
  evo::GraphBuilder graph = context.at(span);
  for (Value &tensor : tensors)
    if (rankOf(tensor) > 0)
      tensor = graph.broadcast(tensor, shape);
  return graph.apply(fn, tensors);
}

Value applyToNumbers(Context &context, Span span, Fn fn, ArrayRef<Object> objects) {
  Type least = context.builder.getI32Type();
  if (!evo::resultTypeOf(fn, SmallVector<Type>(objects.size(), least)))
    least = context.builder.getF32Type();
  return applyBroadcast(context, span, fn, objects, toCommonType(context, objects, least));
}

static Value toCondition(Context &context, Span symbol, const Object &object) {
  return toTensorOf(context, object, context.builder.getI1Type(),
                    fmt::format("an operand of '{}'", symbol.text()));
}

Object applyUnary(Context &context, Span symbol, const Object &operand) {
  if (symbol.text() == "not")
    return {context.at(symbol).apply(Fn::Not, toCondition(context, symbol, operand))};
  if (symbol.text() == "+")
    return {toCommonType(context, operand, context.builder.getI32Type()).front()};
  if (const auto *literal = operand.as<Literal>())
    return {Literal{literal->isInteger ? 0 - literal->value : -literal->value, literal->isInteger}};
  return {applyToNumbers(context, symbol, Fn::Neg, operand)};
}

/// By squaring, from the exponent's highest bit down.
static Value multiplyOut(evo::GraphBuilder graph, Value base, int64_t exponent) {
  if (exponent == 0)
    return graph.broadcast(graph.intConstant(1), shapeOf(base));
  if (exponent == 1)
    return base;
  Value root = multiplyOut(graph, base, exponent / 2);
  Value square = graph.apply(Fn::Mul, {root, root});
  return exponent % 2 ? graph.apply(Fn::Mul, {square, base}) : square;
}

static Value power(Context &context, Span symbol, const Object &base, const Object &exponent) {
  SmallVector<Value> tensors =
      toCommonType(context, {base, exponent}, context.builder.getI32Type());
  if (!elementTypeOf(tensors[0]).isF32()) {
    if (!isScalarConstant(context, tensors[1]) || toConstantInt(context, {tensors[1]}, {}) < 0)
      context.fail(exponent.span, "the power of an int must be a constant, 0 or more",
                   "write real(x) ** y");
    return multiplyOut(context.at(symbol), tensors[0], toConstantInt(context, {tensors[1]}, {}));
  }
  // Only a literal: a const must give the bits that a param of the same value would.
  const auto *literal = exponent.as<Literal>();
  if (literal && llvm::is_contained({2.0, 3.0, 4.0}, literal->value))
    return multiplyOut(context.at(symbol), tensors[0], static_cast<int64_t>(literal->value));
  return applyBroadcast(context, symbol, Fn::Pow, {base, exponent}, tensors);
}

static Value divideIntegers(Context &context, Span symbol, Fn fn, ArrayRef<Object> operands) {
  SmallVector<Value> tensors = toCommonType(context, operands, context.builder.getI32Type());
  if (elementTypeOf(tensors[0]).isF32())
    context.fail(symbol, fmt::format("'{}' on reals is not supported yet", symbol.text()),
                 fn == Fn::Mod ? "write a - b * floor(a / b)" : "write floor(a / b)");
  evo::GraphBuilder graph = context.at(symbol);
  context.forbid(symbol, graph.apply(Fn::Equal, {tensors[1], graph.intConstant(0)}),
                 "integer division by zero");
  return applyBroadcast(context, symbol, fn, operands, tensors);
}

Value applyBinary(Context &context, Span symbol, const Object &left, const Object &right) {
  static const std::map<std::string_view, Fn> onNumbers = {
      {"+", Fn::Add},  {"-", Fn::Sub},        {"*", Fn::Mul},    {"/", Fn::Div},
      {"<", Fn::Less}, {"<=", Fn::LessEqual}, {"==", Fn::Equal}, {"!=", Fn::NotEqual}};
  std::string_view name = symbol.text();
  if (auto found = onNumbers.find(name); found != onNumbers.end())
    return applyToNumbers(context, symbol, found->second, {left, right});
  if (name == ">" || name == ">=")
    return applyToNumbers(context, symbol, name == ">" ? Fn::Less : Fn::LessEqual, {right, left});
  if (name == "and" || name == "or")
    return applyBroadcast(
        context, symbol, name == "and" ? Fn::And : Fn::Or, {left, right},
        {toCondition(context, symbol, left), toCondition(context, symbol, right)});
  if (name == "//" || name == "%")
    return divideIntegers(context, symbol, name == "%" ? Fn::Mod : Fn::FloorDiv, {left, right});
  if (name == "**")
    return power(context, symbol, left, right);
  context.fail(symbol, fmt::format("'{}' is not supported yet", name));
}

Value convert(Context &context, Span span, const Object &object, Type element) {
  Value tensor = toTensor(context, object, element);
  evo::GraphBuilder graph = context.at(span);
  if (element.isInteger(1) && elementTypeOf(tensor) != element)
    return applyToNumbers(context, span, Fn::NotEqual, {{tensor, span}, {Literal{0, true}, span}});
  if (element.isInteger(32) && elementTypeOf(tensor).isF32()) {
    context.forbid(span, graph.apply(Fn::NotEqual, {tensor, tensor}), "NaN cannot become an int");
    return graph.apply(Fn::ToInt, tensor);
  }
  return widen(context, span, tensor, element);
}

} // namespace evoc::frontend
