#include "compiler/frontend/Coercions.h"

#include <cmath>

using namespace mlir;

namespace evoc::frontend {

std::string formatShape(ArrayRef<int64_t> shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

std::string_view formatElement(Type element) {
  return element.isF32() ? "real" : nameOf(reference::toElementType(element));
}

std::string formatType(Type tensor) {
  auto type = cast<ShapedType>(tensor);
  return std::string(formatElement(type.getElementType())) +
         (type.getRank() > 0 ? formatShape(type.getShape()) : "");
}

std::string describe(const Object &object) {
  if (const auto *tensor = object.as<Value>())
    return (elementTypeOf(*tensor).isInteger(32) ? "an " : "a ") + formatType(tensor->getType());
  if (const auto *literal = object.as<Literal>())
    return literal->isInteger ? "an int" : "a real";
  if (object.as<List>())
    return "a list";
  if (object.as<Text>())
    return "text";
  if (object.as<TypeName>())
    return "a type";
  if (object.as<Module>())
    return "a module";
  return object.isNone() ? "none" : "a function";
}

void checkShape(Context &context, Span span, ArrayRef<int64_t> shape) {
  // Kernels index with 32 bits, and may step one vector past the end.
  constexpr int64_t maxElements = 2'000'000'000;
  constexpr size_t maxRank = 16;
  if (shape.size() > maxRank)
    context.fail(span, fmt::format("a tensor can have at most {} axes", maxRank));
  int64_t elements = 1;
  for (int64_t extent : shape) {
    if (extent < 1)
      context.fail(span, fmt::format("every size must be at least 1, but this shape is {}",
                                     formatShape(shape)));
    if (extent > maxElements / elements)
      context.fail(span, fmt::format("a tensor of shape {} is too large: the limit is {} elements",
                                     formatShape(shape), maxElements));
    elements *= extent;
  }
}

static reference::Element toElement(Context &context, const Object &object, bool asReal) {
  double value = object.as<Literal>()->value;
  if (asReal && std::isinf(static_cast<float>(value)))
    context.fail(object.span, "this number is too large for a real", "write inf if you mean that");
  if (asReal)
    return reference::Element::of(static_cast<float>(value));
  if (value < INT32_MIN || value > INT32_MAX)
    context.fail(object.span, "this number is too large for an int", "add .0 to make it a real");
  return reference::Element::of(static_cast<int32_t>(value));
}

static Value literalsToTensor(Context &context, Span span, ArrayRef<Object> literals,
                              ArrayRef<int64_t> shape, Type wanted) {
  bool asReal = (wanted && wanted.isF32()) || llvm::any_of(literals, [](const Object &each) {
                  return !each.as<Literal>()->isInteger;
                });
  reference::Array elements;
  for (const Object &literal : literals)
    elements.push_back(toElement(context, literal, asReal));
  Type element = asReal ? Type(context.builder.getF32Type()) : context.builder.getI32Type();
  return context.at(span).constant(
      reference::toAttribute(elements, RankedTensorType::get(shape, element)));
}

static Value listToTensor(Context &context, Span span, ArrayRef<Object> items, Type wanted) {
  Shape length{static_cast<int64_t>(items.size())};
  checkShape(context, span, length);
  if (llvm::all_of(items, [](const Object &item) { return item.as<Literal>(); }))
    return literalsToTensor(context, span, items, length, wanted);

  SmallVector<Value> rows = toCommonType(context, items, context.builder.getI1Type());
  ArrayRef<int64_t> first = shapeOf(rows.front());
  checkShape(context, span, joinShapes(length, first));
  for (auto [item, row] : llvm::zip(items, rows)) {
    if (shapeOf(row) != first)
      context.fail(
          item.span, "the items of a list must have one shape", {},
          {{items.front().span, formatShape(first)}, {item.span, formatShape(shapeOf(row))}});
    context.countStep(span);
    row = context.at(span).broadcast(row, joinShapes({1}, first));
  }
  return context.at(span).concat(rows, 0);
}

Value toTensor(Context &context, const Object &object, Type wanted) {
  if (const auto *tensor = object.as<Value>())
    return *tensor;
  if (object.as<Literal>())
    return literalsToTensor(context, object.span, object, {}, wanted);
  if (const auto *list = object.as<List>())
    return listToTensor(context, object.span, list->items, wanted);
  context.fail(object.span,
               fmt::format("expected a number or a tensor, but this is {}", describe(object)));
}

static int widthOf(Type element) {
  if (element.isF32())
    return 2;
  return element.isInteger(1) ? 0 : 1;
}

Value widen(Context &context, Span span, Value tensor, Type element) {
  for (int width = widthOf(elementTypeOf(tensor)); width < widthOf(element); ++width)
    tensor = context.at(span).apply(width == 0 ? evo::Fn::ToInt : evo::Fn::ToFloat, tensor);
  return tensor;
}

SmallVector<Value> toCommonType(Context &context, ArrayRef<Object> objects, Type least) {
  SmallVector<Value> tensors(objects.size());
  Type widest = least;
  // Integer literals come last, since they take the type of the rest.
  for (bool integerLiterals : {false, true}) {
    for (auto [object, tensor] : llvm::zip(objects, tensors)) {
      const auto *literal = object.as<Literal>();
      if ((literal && literal->isInteger) != integerLiterals)
        continue;
      tensor = toTensor(context, object, widest);
      if (widthOf(elementTypeOf(tensor)) > widthOf(widest))
        widest = elementTypeOf(tensor);
    }
  }
  for (auto [object, tensor] : llvm::zip(objects, tensors))
    tensor = widen(context, object.span, tensor, widest);
  return tensors;
}

Value toTensorOf(Context &context, const Object &object, Type element, std::string_view what) {
  Value tensor = toTensor(context, object, element);
  if (widthOf(elementTypeOf(tensor)) > widthOf(element))
    context.fail(object.span,
                 fmt::format("{} must be {}, but this is {}", what, formatElement(element),
                             describe({tensor})),
                 element.isInteger(1) ? "compare it with something, as in x != 0"
                                      : "int(x) drops the fraction, and // divides whole numbers");
  return widen(context, object.span, tensor, element);
}

bool isScalarConstant(Context &context, Value tensor) {
  return rankOf(tensor) == 0 && context.constants.evaluate(tensor);
}

static const reference::Array &evaluate(Context &context, const Object &object, Type element,
                                        int64_t maxRank, std::string_view what) {
  Value tensor = toTensorOf(context, object, element, what);
  if (rankOf(tensor) > maxRank)
    context.fail(object.span, fmt::format("{} must be one {}, but this is {}", what,
                                          formatElement(element), describe({tensor})));
  if (!context.constants.isConstant(tensor))
    context.fail(object.span, fmt::format("{} must be known at compile time", what),
                 "build it from numbers and consts; a const can be set with -D");
  const reference::Array *value = context.constants.evaluate(tensor);
  if (!value)
    context.fail(object.span, fmt::format("{} takes too much work to find at compile time", what));
  return *value;
}

int64_t toConstantInt(Context &context, const Object &object, std::string_view what) {
  return evaluate(context, object, context.builder.getI32Type(), 0, what)[0].integer();
}

bool toConstantBool(Context &context, const Object &object, std::string_view what) {
  return evaluate(context, object, context.builder.getI1Type(), 0, what)[0].isTrue();
}

Shape toConstantInts(Context &context, const Object &object, std::string_view what) {
  Shape numbers;
  if (const auto *list = object.as<List>())
    for (const Object &item : list->items)
      numbers.push_back(toConstantInt(context, item, what));
  else
    for (reference::Element each : evaluate(context, object, context.builder.getI32Type(), 1, what))
      numbers.push_back(each.integer());
  return numbers;
}

Shape toShape(Context &context, const Object &object) {
  Shape shape = toConstantInts(context, object, "a size");
  checkShape(context, object.span, shape);
  return shape;
}

int64_t toAxis(Context &context, const Object &object, int64_t rank) {
  int64_t axis = toConstantInt(context, object, "an axis");
  if (axis < -rank || axis >= rank)
    context.fail(object.span, fmt::format("there is no axis {}: the tensor has {} {}", axis, rank,
                                          rank == 1 ? "axis" : "axes"));
  return axis < 0 ? axis + rank : axis;
}

Type toElementType(Context &context, const Object &object) {
  if (const auto *name = object.as<TypeName>())
    return name->type;
  context.fail(object.span, fmt::format("expected a type such as real, int or bool, but this is {}",
                                        describe(object)));
}

} // namespace evoc::frontend
