#include "compiler/frontend/Arithmetic.h"

#include "compiler/frontend/Records.h"
#include "compiler/frontend/Untyped.h"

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
  bool takesInts =
      evo::resultTypeOf(fn, SmallVector<Type>(objects.size(), context.builder.getI32Type())) !=
      nullptr;
  return applyBroadcast(context, span, fn, objects,
                        toCommonType(context, objects, takesInts ? Need::Number : Need::Float));
}

static Value toCondition(Context &context, Span symbol, const Object &object) {
  return toTensorOf(context, object, context.builder.getI1Type(),
                    fmt::format("an operand of '{}'", symbol.text()));
}

Object applyUnary(Context &context, Span symbol, const Object &operand) {
  if (symbol.text() == "not")
    return {context.at(symbol).apply(Fn::Not, toCondition(context, symbol, operand))};
  const auto *literal = operand.as<Literal>();
  if (symbol.text() == "+")
    return literal ? operand : Object{toCommonType(context, operand, Need::Number).front()};
  if (literal && literal->whole && *literal->whole != INT64_MIN)
    return {Literal::of(-*literal->whole)};
  if (literal && literal->isInteger && !literal->whole && literal->value == 0x1p63)
    return {Literal::of(INT64_MIN)};
  if (literal)
    return {Literal{-literal->value, literal->isInteger}};
  return {applyToNumbers(context, symbol, Fn::Neg, operand)};
}

/// By squaring, from the exponent's highest bit down.
static Value multiplyOut(evo::GraphBuilder graph, Value base, int64_t exponent) {
  if (exponent == 0)
    return graph.broadcast(graph.number(elementTypeOf(base), 1), shapeOf(base));
  if (exponent == 1)
    return base;
  Value root = multiplyOut(graph, base, exponent / 2);
  Value square = graph.apply(Fn::Mul, {root, root});
  return exponent % 2 ? graph.apply(Fn::Mul, {square, base}) : square;
}

static Value integerPower(Context &context, Span symbol, ArrayRef<Object> operands, Value base,
                          Value exponent) {
  evo::GraphBuilder graph = context.at(symbol);
  Type element = elementTypeOf(base);
  Value zero = graph.number(element, 0), two = graph.number(element, 2);
  context.forbid(operands[1].span, graph.apply(Fn::Less, {exponent, zero}),
                 "an int has no negative power; write real(x) ** y");
  if (isScalarConstant(context, exponent))
    return multiplyOut(graph, base, context.constants.evaluate(exponent)->front().bits & INT64_MAX);
  Value result = graph.number(element, 1);
  for (unsigned bit = 1; bit < element.getIntOrFloatBitWidth(); ++bit) {
    Value isOdd = graph.apply(Fn::NotEqual, {graph.apply(Fn::Mod, {exponent, two}), zero});
    Value factor =
        applyBroadcast(context, symbol, Fn::Where, {operands[1], operands[0], operands[0]},
                       {isOdd, base, graph.number(element, 1)});
    result = graph.apply(Fn::Mul, {result, factor});
    base = graph.apply(Fn::Mul, {base, base});
    exponent = graph.apply(Fn::FloorDiv, {exponent, two});
  }
  return result;
}

static Value power(Context &context, Span symbol, const Object &base, const Object &exponent) {
  const auto *written = exponent.as<Literal>();
  bool isFraction = written && written->value < 0;
  SmallVector<Value> tensors =
      toCommonType(context, {base, exponent}, isFraction ? Need::Float : Need::Number);
  if (!isFloat(elementTypeOf(tensors[0])))
    return integerPower(context, symbol, {base, exponent}, tensors[0], tensors[1]);
  // Only a literal: a const must give the bits that a param of the same value would.
  if (written && llvm::is_contained({2.0, 3.0, 4.0}, written->value))
    return multiplyOut(context.at(symbol), tensors[0], static_cast<int64_t>(written->value));
  return applyBroadcast(context, symbol, Fn::Pow, {base, exponent}, tensors);
}

static Value divideRoundingDown(Context &context, Span symbol, Fn fn, ArrayRef<Object> operands) {
  SmallVector<Value> tensors = toCommonType(context, operands, Need::Number);
  evo::GraphBuilder graph = context.at(symbol);
  if (Type element = elementTypeOf(tensors[0]); !isFloat(element))
    context.forbid(symbol, graph.apply(Fn::Equal, {tensors[1], graph.number(element, 0)}),
                   "integer division by zero");
  return applyBroadcast(context, symbol, fn, operands, tensors);
}

static Value multiplyMatrices(Context &context, Span symbol, ArrayRef<Object> operands) {
  SmallVector<Value> tensors = toCommonType(context, operands, Need::Number);
  ArrayRef<int64_t> a = shapeOf(tensors[0]), b = shapeOf(tensors[1]);
  auto fail = [&](std::string message, std::string hint = {}) {
    context.fail(symbol, std::move(message), std::move(hint),
                 {{operands[0].span, formatShape(a)}, {operands[1].span, formatShape(b)}});
  };
  if (a.empty() || b.empty())
    fail("'@' takes vectors and matrices", "write * to scale");
  if (int64_t inner = b.size() == 1 ? b[0] : b.end()[-2]; inner != a.back())
    fail(fmt::format("the inner sizes {} and {} of this product differ", a.back(), inner));

  evo::GraphBuilder graph = context.at(symbol);
  Value left = tensors[0], right = tensors[1];
  // The result's last axis is the one that lanes run along, so a vector always goes on the left.
  if (b.size() == 1 && a.size() > 1) {
    left = tensors[1];
    right = graph.moveAxis(tensors[0], a.size() - 1, a.size() - 2);
  }
  bool hasRows = rankOf(left) > 1, hasColumns = rankOf(right) > 1;
  left = hasRows ? left : graph.reshape(left, {1, a.back()});
  right = hasColumns ? right : graph.reshape(right, {a.back(), 1});

  Shape shape(shapeOf(rankOf(left) > rankOf(right) ? left : right).drop_back(2));
  for (Value matrices : {left, right}) {
    for (auto [extent, own] :
         llvm::zip(llvm::reverse(shape), llvm::reverse(shapeOf(matrices).drop_back(2)))) {
      if (extent != own && extent != 1 && own != 1)
        fail("the leading axes of this product do not match");
      extent = std::max(extent, own);
    }
  }
  for (Value *matrices : {&left, &right}) {
    Shape whole = joinShapes(ArrayRef(shape).take_back(rankOf(*matrices) - 2),
                             shapeOf(*matrices).take_back(2));
    checkShape(context, symbol, whole);
    *matrices = graph.broadcast(*matrices, whole);
  }
  if (hasRows)
    shape.push_back(shapeOf(left).end()[-2]);
  if (hasColumns)
    shape.push_back(shapeOf(right).back());
  checkShape(context, symbol, shape);
  return graph.reshape(graph.dot(left, right), shape);
}

/// What can be compared only as a whole, at compile time.
static bool isSymbolic(const Object &object) {
  return object.isNone() || object.as<Text>() || object.as<TypeName>();
}

Value applyBinary(Context &context, Span symbol, const Object &left, const Object &right) {
  static const std::map<std::string_view, Fn> onNumbers = {
      {"+", Fn::Add},  {"-", Fn::Sub},        {"*", Fn::Mul},    {"/", Fn::Div},
      {"<", Fn::Less}, {"<=", Fn::LessEqual}, {"==", Fn::Equal}, {"!=", Fn::NotEqual}};
  std::string_view name = symbol.text();
  if ((name == "==" || name == "!=") && (isSymbolic(left) || isSymbolic(right)))
    return context.at(symbol).boolConstant(areSame(context, left, right) == (name == "=="));
  if (auto found = onNumbers.find(name); found != onNumbers.end())
    return applyToNumbers(context, symbol, found->second, {left, right});
  if (name == ">" || name == ">=")
    return applyToNumbers(context, symbol, name == ">" ? Fn::Less : Fn::LessEqual, {right, left});
  if (name == "and" || name == "or")
    return applyBroadcast(
        context, symbol, name == "and" ? Fn::And : Fn::Or, {left, right},
        {toCondition(context, symbol, left), toCondition(context, symbol, right)});
  if (name == "//" || name == "%")
    return divideRoundingDown(context, symbol, name == "%" ? Fn::Mod : Fn::FloorDiv, {left, right});
  if (name == "**")
    return power(context, symbol, left, right);
  return multiplyMatrices(context, symbol, {left, right});
}

Value convert(Context &context, Span span, const Object &object, Type element) {
  const auto *literal = object.as<Literal>();
  bool isExact = literal && !literal->isInteger && !isa<FloatType>(element);
  Value tensor = toTensor(context, object, isExact ? context.builder.getF64Type() : element);
  evo::GraphBuilder graph = context.at(span);
  if (element.isInteger(1) && elementTypeOf(tensor) != element)
    return applyToNumbers(context, span, Fn::NotEqual, {{tensor, span}, {Literal::of(0), span}});
  if (isa<IntegerType>(element) && isa<FloatType>(elementTypeOf(tensor)))
    context.forbid(span,
                   applyToNumbers(context, span, Fn::NotEqual, {{tensor, span}, {tensor, span}}),
                   "NaN cannot become an int");
  if (element.isInteger(32) && elementTypeOf(tensor).isInteger(64)) {
    tensor = graph.apply(Fn::Maximum, {tensor, graph.number(elementTypeOf(tensor), INT32_MIN)});
    tensor = graph.apply(Fn::Minimum, {tensor, graph.number(elementTypeOf(tensor), INT32_MAX)});
  }
  return fixType(context, convertTensor(context, span, tensor, element));
}

Object choose(Context &context, Span span, const Object &condition, const Object &a,
              const Object &b) {
  Value whole = toTensorOf(context, condition, context.builder.getI1Type(), "the condition");
  return combineFields(context, {a, b}, [&](ArrayRef<Object> sides, const std::string &field) {
    SmallVector<Value> tensors = toCommonType(context, sides, Need::Any);
    Shape shape(shapeOf(whole));
    if (!field.empty() && !shape.empty()) {
      while (shape.size() > 1 && shape.back() == 1)
        shape.pop_back();
      shape.resize(std::max({shape.size(), shapeOf(tensors[0]).size(), shapeOf(tensors[1]).size()}),
                   1);
    }
    tensors.insert(tensors.begin(), context.at(span).reshape(whole, shape));
    return applyBroadcast(context, span, Fn::Where, {condition, sides[0], sides[1]}, tensors);
  });
}

} // namespace evoc::frontend
