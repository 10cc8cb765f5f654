#include "compiler/frontend/Coercions.h"

#include "compiler/frontend/Untyped.h"

#include <fmt/ranges.h>

#include <cmath>

using namespace mlir;

namespace evoc::frontend {

std::string formatShape(ArrayRef<int64_t> shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

std::string_view formatElement(const Context &context, Type element) {
  return element == context.real ? "real" : nameOf(reference::toElementType(element));
}

std::string formatType(const Context &context, Type tensor) {
  auto type = cast<ShapedType>(tensor);
  return std::string(formatElement(context, type.getElementType())) +
         (type.getRank() > 0 ? formatShape(type.getShape()) : "");
}

std::string describe(const Context &context, const Object &object) {
  if (const auto *tensor = object.as<Value>()) {
    std::string type = formatType(context, tensor->getType());
    return (type[0] == 'i' || type[0] == 'f' ? "an " : "a ") + type;
  }
  if (object.as<Record>())
    return "a record";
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
  constexpr int64_t maxElements = int64_t{1} << 40;
  constexpr size_t maxRank = 16;
  if (shape.size() > maxRank)
    context.fail(span, fmt::format("a tensor can have at most {} axes", maxRank));
  int64_t elements = 1;
  for (int64_t extent : shape) {
    if (extent < 1)
      context.fail(span, fmt::format("every size must be at least 1, but this shape is {}",
                                     formatShape(shape)));
    if (extent > longestAxis)
      context.fail(span, fmt::format("the shape {} has too long an axis: the limit is {}",
                                     formatShape(shape), longestAxis));
    if (extent > maxElements / elements)
      context.fail(span,
                   fmt::format("a tensor of shape {} is too large: the limit is 2^40 elements",
                               formatShape(shape)));
    elements *= extent;
  }
}

static reference::Element toElement(Context &context, const Object &object, Type element) {
  const Literal &literal = *object.as<Literal>();
  if (element.isF32() && std::isinf(static_cast<float>(literal.value)) &&
      std::isfinite(literal.value))
    context.fail(object.span,
                 fmt::format("this number is too large for {}",
                             element == context.real ? "a real" : "an f32"),
                 "write inf if you mean that");
  if (element.isF32() && literal.value != 0 && static_cast<float>(literal.value) == 0)
    context.warn(object.span, "this number is too small for 32 bits, and becomes 0",
                 "write f64(...) to keep it");
  if (isFloat(element))
    return element.isF32() ? reference::Element::of(static_cast<float>(literal.value))
                           : reference::Element::of(literal.value);
  if (!literal.whole || !llvm::isIntN(element.getIntOrFloatBitWidth(), *literal.whole))
    context.fail(object.span,
                 fmt::format("this number is too large for an {}", formatElement(context, element)),
                 literal.whole ? "add .0 to make it a real, or write i64(...)"
                               : "add .0 to make it a real");
  return element.isInteger(64) ? reference::Element::of(*literal.whole)
                               : reference::Element::of(static_cast<int32_t>(*literal.whole));
}

static Value literalsToTensor(Context &context, Span span, ArrayRef<Object> literals,
                              ArrayRef<int64_t> shape, Type wanted) {
  bool areWhole =
      llvm::all_of(literals, [](const Object &each) { return each.as<Literal>()->isInteger; });
  Type element = areWhole ? context.builder.getI32Type() : context.real;
  if (wanted && (isa<FloatType>(wanted) || (areWhole && wanted.isInteger(64))))
    element = wanted;
  Type written = isStorage(element) ? context.builder.getF64Type() : element;
  auto attributeOf = [&](Type type) {
    reference::Array elements;
    for (const Object &literal : literals)
      elements.push_back(toElement(context, literal, type));
    return reference::toAttribute(elements, RankedTensorType::get(shape, type));
  };
  evo::GraphBuilder graph = context.at(span);
  Value tensor = graph.constant(attributeOf(written));
  if (written.isF32())
    context.origins[tensor].digits = attributeOf(context.builder.getF64Type());
  return graph.convert(tensor, element);
}

/// A literal, or a list of nothing else: whether it has a fraction. Nothing for other objects.
static std::optional<bool> hasFraction(const Object &object) {
  if (const auto *literal = object.as<Literal>())
    return !literal->isInteger;
  const auto *list = object.as<List>();
  if (!list ||
      !llvm::all_of(list->items, [](const Object &item) { return hasFraction(item).has_value(); }))
    return std::nullopt;
  return llvm::any_of(list->items, [](const Object &item) { return *hasFraction(item); });
}

/// Appends the literals of a list, or of lists in a list, and says whether they fill that shape.
static bool gatherLiterals(const Object &object, ArrayRef<int64_t> shape,
                           std::vector<Object> &literals) {
  const auto *list = object.as<List>();
  if (!list) {
    literals.push_back(object);
    return shape.empty() && object.as<Literal>();
  }
  return !shape.empty() && std::ssize(list->items) == shape[0] &&
         llvm::all_of(list->items, [&](const Object &item) {
           return gatherLiterals(item, shape.drop_front(), literals);
         });
}

static Value listToTensor(Context &context, const Object &object, Type wanted) {
  Span span = object.span;
  ArrayRef<Object> items = object.as<List>()->items;
  Shape shape, length{std::ssize(items)};
  for (const List *list = object.as<List>(); list;
       list = list->items.empty() ? nullptr : list->items[0].as<List>())
    shape.push_back(list->items.size());
  checkShape(context, span, shape);
  if (std::vector<Object> literals; gatherLiterals(object, shape, literals))
    return literalsToTensor(context, span, literals, shape, wanted);
  SmallVector<Value> rows = toCommonType(context, items, Need::Any);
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
    return context.reach(object.span, *tensor);
  if (object.as<Literal>())
    return literalsToTensor(context, object.span, object, {}, wanted);
  if (object.as<List>())
    return listToTensor(context, object, wanted);
  context.fail(object.span, fmt::format("expected a number or a tensor, but this is {}",
                                        describe(context, object)));
}

/// A storage type comes between the integers and f32.
static int widthOf(Type element) {
  return element.getIntOrFloatBitWidth() + (isa<FloatType>(element) ? 64 : 0);
}

static Type commonTypeOf(Context &context, ArrayRef<Type> types, bool hasFractions,
                         bool hasIntegers, Need need) {
  if (need == Need::Any && !types.empty() && llvm::all_equal(types) && isStorage(types.front()))
    return types.front();
  Type widest = context.builder.getIntegerType(need == Need::Any && !hasIntegers ? 1 : 32);
  for (Type type : types) {
    Type own = isStorage(type) ? context.real : type;
    widest = widthOf(own) > widthOf(widest) ? own : widest;
  }
  return !isFloat(widest) && (hasFractions || need == Need::Float) ? context.real : widest;
}

SmallVector<Value> toCommonType(Context &context, ArrayRef<Object> objects, Need need) {
  SmallVector<Value> tensors(objects.size());
  SmallVector<Type> types;
  bool hasFractions = false, hasLiterals = false;
  for (auto [object, tensor] : llvm::zip(objects, tensors)) {
    if (std::optional<bool> fraction = hasFraction(object)) {
      hasLiterals = true;
      hasFractions |= *fraction;
      continue;
    }
    tensor = toTensor(context, object);
    types.push_back(elementTypeOf(tensor));
  }
  Type common = commonTypeOf(context, types, hasFractions, hasLiterals, need);
  for (auto [object, tensor] : llvm::zip(objects, tensors))
    tensor = convertTensor(context, object.span,
                           tensor ? tensor : toTensor(context, object, common), common);
  return tensors;
}

Value toTensorOf(Context &context, const Object &object, Type element, std::string_view what,
                 std::string hint) {
  Value tensor = toTensor(context, object, element);
  Type own = elementTypeOf(tensor);
  if (own == element || (widthOf(own) < widthOf(element) && !isStorage(element)))
    return convertTensor(context, object.span, tensor, element);
  std::string_view name = formatElement(context, element);
  if (element.isInteger(1))
    hint = "compare it with something, as in x != 0";
  else if (isa<FloatType>(element) || own.isInteger(64))
    hint = fmt::format("{}(x) converts it, and may lose digits", name);
  else if (hint.empty())
    hint = "int(x) drops the fraction, and // divides whole numbers";
  context.fail(
      object.span,
      fmt::format("{} must be {}, but this is {}", what, name, describe(context, {tensor})), hint);
}

Value spreadOver(Context &context, const Object &object, Value tensor, ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> own = shapeOf(tensor);
  bool fits = own.size() <= shape.size();
  for (auto [extent, wanted] : llvm::zip(llvm::reverse(own), llvm::reverse(shape)))
    fits &= extent == wanted || extent == 1;
  if (!fits)
    context.fail(object.span, fmt::format("{} cannot be spread over the shape {}",
                                          describe(context, {tensor}), formatShape(shape)));
  return context.at(object.span).broadcast(tensor, shape);
}

bool isScalarConstant(Context &context, Value tensor) {
  return rankOf(tensor) == 0 && context.constants.evaluateIfQuick(tensor);
}

static const reference::Array &evaluate(Context &context, const Object &object, Type element,
                                        int64_t maxRank, std::string_view what) {
  Value given = toTensor(context, object);
  if (!context.constants.isConstant(given))
    context.fail(object.span, fmt::format("{} must be known at compile time", what),
                 "build it from numbers and consts, not params; a const can be set with -D");
  Value tensor = toTensorOf(context, {given, object.span}, element, what);
  if (rankOf(tensor) > maxRank)
    context.fail(object.span,
                 fmt::format("{} must be one {}, but this is {}", what,
                             formatElement(context, element), describe(context, {tensor})));
  const reference::Array *value = context.constants.evaluate(tensor);
  if (!value)
    context.fail(object.span, fmt::format("{} takes too much work to find at compile time", what),
                 "the limits are 2^24 elements in a tensor, and 2^28 operations in all");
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
                                        describe(context, object)));
}

} // namespace evoc::frontend
