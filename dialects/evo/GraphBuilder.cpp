#include "dialects/evo/GraphBuilder.h"

using namespace mlir;

namespace evoc::evo {

static RankedTensorType tensorOf(ArrayRef<int64_t> shape, Type element) {
  return RankedTensorType::get(shape, element);
}

ViewMap ViewMap::identity(ArrayRef<int64_t> shape) {
  ViewMap map{Shape(shape)};
  for (size_t axis = 0; axis < shape.size(); ++axis)
    map.read(axis);
  return map;
}

ViewMap ViewMap::of(ViewOp view) {
  return {Shape(shapeOf(view)), Shape(view.getAxes()), Shape(view.getOffsets()),
          Shape(view.getStrides())};
}

void ViewMap::read(int64_t axis, int64_t offset, int64_t stride) {
  // An axis of length 1 is always read at its offset; one spelling lets equal views compare equal.
  bool fixed = axis < 0 || shape[axis] == 1;
  axes.push_back(fixed ? -1 : axis);
  offsets.push_back(offset);
  strides.push_back(fixed ? 0 : stride);
}

Value GraphBuilder::constant(DenseElementsAttr value) {
  return ConstantOp::create(builder, location, value.getType(), value);
}

Value GraphBuilder::number(Type element, double value) {
  Attribute scalar = isa<FloatType>(element)
                         ? Attribute(builder.getFloatAttr(element, value))
                         : builder.getIntegerAttr(element, static_cast<int64_t>(value));
  return constant(DenseElementsAttr::get(tensorOf({}, element), scalar));
}

Value GraphBuilder::identity(Reduction kind, Type element) {
  if (kind != Reduction::Min && kind != Reduction::Max)
    return number(element, kind == Reduction::Prod ? 1 : -0.0);
  if (isFloat(element))
    return number(element, std::numeric_limits<double>::quiet_NaN());
  unsigned bits = element.getIntOrFloatBitWidth();
  APInt extreme =
      (kind == Reduction::Min ? APInt::getSignedMaxValue : APInt::getSignedMinValue)(bits);
  return constant(DenseElementsAttr::get(tensorOf({}, element), extreme));
}

Value GraphBuilder::intConstant(int64_t value) {
  return constant(
      DenseElementsAttr::get(tensorOf({}, builder.getI32Type()), static_cast<int32_t>(value)));
}

Value GraphBuilder::boolConstant(bool value) {
  return constant(DenseElementsAttr::get(tensorOf({}, builder.getI1Type()), value));
}

Value GraphBuilder::iota(ArrayRef<int64_t> shape, int64_t axis) {
  return IotaOp::create(builder, location, tensorOf(shape, builder.getI32Type()), axis);
}

Value GraphBuilder::random(Distribution distribution, Type element, Value key, Value generation,
                           uint32_t site, ArrayRef<int64_t> shape) {
  Type type = tensorOf(joinShapes(shapeOf(key), shape), element);
  return RandomOp::create(builder, location, type, distribution, key, generation, site);
}

Value GraphBuilder::apply(Fn fn, ValueRange inputs) {
  ArrayRef<int64_t> shape;
  SmallVector<Type> elements;
  for (Value input : inputs) {
    if (rankOf(input) > 0)
      shape = shapeOf(input);
    elements.push_back(elementTypeOf(input));
  }
  Type element = resultTypeOf(fn, elements);
  assert(element && "the function does not take these types");
  return ApplyOp::create(builder, location, tensorOf(shape, element), fn, inputs);
}

Value GraphBuilder::reduce(Reduction kind, Value source, int64_t axis) {
  Shape shape(shapeOf(source));
  shape.erase(shape.begin() + axis);
  return ReduceOp::create(builder, location, tensorOf(shape, elementTypeOf(source)), kind, source,
                          axis);
}

Value GraphBuilder::convert(Value source, Type element) {
  Type from = elementTypeOf(source);
  if (from == element)
    return source;
  if (isSignature(Fn::Convert, from, element))
    return ApplyOp::create(builder, location, tensorOf(shapeOf(source), element), Fn::Convert,
                           source);
  Type between = builder.getF64Type();
  if (from.isInteger(1))
    between = builder.getI32Type();
  else if (isStorage(from))
    between = builder.getF32Type();
  return convert(convert(source, between), element);
}

Value GraphBuilder::any(Value flags) {
  if (rankOf(flags) == 0)
    return flags;
  Value ints = reshape(convert(flags, builder.getI32Type()), {elementCount(shapeOf(flags))});
  return apply(Fn::Less, {intConstant(0), reduce(Reduction::Max, ints, 0)});
}

Value GraphBuilder::scan(Value source) {
  return ScanOp::create(builder, location, source.getType(), source);
}

Value GraphBuilder::dot(Value left, Value right) {
  Shape shape(shapeOf(rankOf(left) > rankOf(right) ? left : right).drop_back(2));
  shape.append({shapeOf(left).end()[-2], shapeOf(right).back()});
  return DotOp::create(builder, location, tensorOf(shape, elementTypeOf(left)), left, right);
}

Value GraphBuilder::topk(Value scores, int64_t k, bool largest) {
  return TopKOp::create(builder, location, tensorOf({k}, builder.getI32Type()), scores, largest);
}

Value GraphBuilder::view(Value source, const ViewMap &map) {
  return builder.createOrFold<ViewOp>(location, tensorOf(map.shape, elementTypeOf(source)), source,
                                      map.axes, map.offsets, map.strides);
}

Value GraphBuilder::broadcast(Value source, ArrayRef<int64_t> shape) {
  ViewMap map{Shape(shape)};
  int64_t axis = static_cast<int64_t>(shape.size()) - rankOf(source);
  for (int64_t extent : shapeOf(source)) {
    map.read(extent == 1 ? -1 : axis);
    ++axis;
  }
  return view(source, map);
}

Value GraphBuilder::slice(Value source, int64_t axis, int64_t first, int64_t count) {
  ViewMap map{Shape(shapeOf(source))};
  map.shape[axis] = count;
  for (int64_t each = 0; each < rankOf(source); ++each)
    map.read(each, each == axis ? first : 0);
  return view(source, map);
}

Value GraphBuilder::transpose(Value source, ArrayRef<int64_t> order) {
  ViewMap map;
  for (int64_t axis : order)
    map.shape.push_back(shapeOf(source)[axis]);
  for (int64_t axis = 0; axis < rankOf(source); ++axis)
    map.read(llvm::find(order, axis) - order.begin());
  return view(source, map);
}

Value GraphBuilder::moveAxis(Value source, int64_t from, int64_t to) {
  Shape order = llvm::to_vector(llvm::seq(rankOf(source)));
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return transpose(source, order);
}

Value GraphBuilder::reshape(Value source, ArrayRef<int64_t> shape) {
  if (auto inner = source.getDefiningOp<ReshapeOp>())
    return reshape(inner.getSource(), shape);
  ViewMap map{Shape(shape)};
  int64_t next = 0;
  for (int64_t extent : shapeOf(source)) {
    if (extent == 1) {
      map.read(-1);
      continue;
    }
    while (shape[next] == 1)
      ++next;
    if (shape[next] != extent)
      return ReshapeOp::create(builder, location, tensorOf(shape, elementTypeOf(source)), source);
    map.read(next++);
  }
  return view(source, map);
}

Value GraphBuilder::concat(ValueRange pieces, int64_t axis) {
  if (pieces.size() == 1)
    return pieces.front();
  Shape shape(shapeOf(pieces.front()));
  for (Value piece : pieces.drop_front())
    shape[axis] += shapeOf(piece)[axis];
  return ConcatOp::create(builder, location, tensorOf(shape, elementTypeOf(pieces.front())), pieces,
                          axis);
}

Value GraphBuilder::pad(Value source, int64_t axis, int64_t length, Value padding) {
  Shape shape(shapeOf(source));
  shape[axis] = length - shape[axis];
  return shape[axis] == 0 ? source : concat({source, broadcast(padding, shape)}, axis);
}

Value GraphBuilder::scatter(Update kind, Value base, ValueRange indices, Value updates,
                            Value mask) {
  return ScatterOp::create(builder, location, base.getType(), kind, base, updates, mask, indices);
}

Value GraphBuilder::sort(Value source) {
  return SortOp::create(builder, location, source.getType(), source, shapeOf(source).back());
}

Value GraphBuilder::materialize(Value source) {
  return MaterializeOp::create(builder, location, source.getType(), source);
}

Value GraphBuilder::gather(Value source, ValueRange indices) {
  Shape shape = joinShapes(shapeOf(indices.front()), shapeOf(source).drop_front(indices.size()));
  return GatherOp::create(builder, location, tensorOf(shape, elementTypeOf(source)), source,
                          indices);
}

} // namespace evoc::evo
