// Built-ins that move elements without changing them.
#include "compiler/frontend/Builtins.h"
#include "compiler/frontend/Indexing.h"

using namespace mlir;

namespace evoc::frontend {

static int64_t axisOrFirst(Context &context, Span span, const Object &axis, int64_t rank) {
  return toAxis(context, axis.isNone() ? Object{Literal{0, true}, span} : axis, rank);
}

static Object join(Context &context, Span span, ArrayRef<Object> arguments, bool alongNewAxis) {
  ArrayRef<Object> objects = arguments[0].as<List>()->items;
  // NumPy's spelling, concat([a, b]), would otherwise quietly mean something else.
  if (objects.size() == 1 && objects.front().as<List>())
    objects = objects.front().as<List>()->items;
  if (objects.empty())
    context.fail(span, "there is nothing to join");
  SmallVector<Value> pieces = toCommonType(context, objects, context.builder.getI1Type());
  ArrayRef<int64_t> first = shapeOf(pieces.front());
  if (first.empty() && !alongNewAxis)
    context.fail(objects.front().span, "a scalar has no axis to join along", "write [x]");
  int64_t axis = axisOrFirst(context, span, arguments[1], first.size() + alongNewAxis);

  evo::GraphBuilder graph = context.at(span);
  Shape joined;
  for (auto [object, piece] : llvm::zip(objects, pieces)) {
    Shape own(shapeOf(piece)), expected(first);
    if (!alongNewAxis && own.size() == first.size())
      expected[axis] = own[axis];
    if (own != expected)
      context.fail(object.span,
                   fmt::format("the shapes {} and {} cannot be joined along axis {}",
                               formatShape(first), formatShape(own), axis),
                   {},
                   {{objects.front().span, formatShape(first)}, {object.span, formatShape(own)}});
    if (alongNewAxis) {
      own.insert(own.begin() + axis, 1);
      piece = graph.reshape(piece, own);
    }
    if (joined.empty())
      joined = own;
    else
      joined[axis] += own[axis];
  }
  checkShape(context, span, joined);
  return {graph.concat(pieces, axis)};
}

static Object reshape(Context &context, Span span, ArrayRef<Object> arguments) {
  Value source = toTensor(context, arguments[0]);
  Shape written = toConstantInts(context, arguments[1], "a size"), shape = written;
  int64_t elements = elementCount(shapeOf(source));
  int64_t *free = llvm::find(shape, -1);
  if (free != shape.end())
    *free = 1;
  checkShape(context, arguments[1].span, shape);
  if (free != shape.end())
    *free = elements / elementCount(shape);
  if (elementCount(shape) != elements)
    context.fail(arguments[1].span,
                 fmt::format("the {} elements of {} do not fill the shape {}", elements,
                             describe({source}), formatShape(written)));
  return {context.at(span).reshape(source, shape)};
}

static Object transpose(Context &context, Span span, ArrayRef<Object> arguments) {
  Value source = toTensor(context, arguments[0]);
  Shape reversed = llvm::to_vector(llvm::reverse(llvm::seq(rankOf(source)))), order = reversed;
  if (!arguments[1].isNone())
    order = toConstantInts(context, arguments[1], "an axis");
  for (int64_t &axis : order)
    axis += axis < 0 ? rankOf(source) : 0;
  if (!std::ranges::is_permutation(order, reversed))
    context.fail(arguments[1].span,
                 fmt::format("this must name each axis of {} once", describe({source})));
  return {context.at(span).transpose(source, order)};
}

static Object roll(Context &context, Span span, ArrayRef<Object> arguments) {
  evo::GraphBuilder graph = context.at(span);
  Value source = toTensor(context, arguments[0]);
  ArrayRef<int64_t> shape = shapeOf(source);
  if (arguments[2].isNone())
    source = graph.reshape(source, {elementCount(shape)});
  int64_t axis = axisOrFirst(context, span, arguments[2], rankOf(source));
  int64_t length = shapeOf(source)[axis];
  int64_t shift = llvm::mod(toConstantInt(context, arguments[1], "the shift"), length);
  if (shift != 0)
    source = graph.concat({graph.slice(source, axis, length - shift, shift),
                           graph.slice(source, axis, 0, length - shift)},
                          axis);
  return {graph.reshape(source, shape)};
}

static Object takeAlong(Context &context, Span span, ArrayRef<Object> arguments) {
  Value source = toTensor(context, arguments[0]);
  int64_t axis = toAxis(context, arguments[2], rankOf(source));
  Value chosen = toCheckedIndices(context, arguments[1], shapeOf(source)[axis]);

  Shape shape(shapeOf(chosen)), spread(shapeOf(source));
  bool fits = shape.size() == spread.size();
  for (int64_t each = 0; fits && each < rankOf(source); ++each) {
    if (each == axis)
      continue;
    fits = shape[each] == spread[each] || shape[each] == 1 || spread[each] == 1;
    shape[each] = spread[each] = std::max(shape[each], spread[each]);
  }
  if (!fits)
    context.fail(arguments[1].span,
                 fmt::format("the indices must match the tensor on every axis but {}", axis), {},
                 {{arguments[0].span, formatShape(shapeOf(source))},
                  {arguments[1].span, formatShape(shapeOf(chosen))}});
  checkShape(context, span, shape);
  checkShape(context, span, spread);

  evo::GraphBuilder graph = context.at(span);
  SmallVector<Value> indices;
  for (int64_t each = 0; each < rankOf(source); ++each)
    indices.push_back(each == axis ? graph.broadcast(chosen, shape) : graph.iota(shape, each));
  return {graph.gather(graph.broadcast(source, spread), indices)};
}

void addRearrangingBuiltins(std::vector<Builtin> &table) {
  for (bool alongNewAxis : {false, true})
    table.push_back({alongNewAxis ? "stack" : "concat",
                     {"tensors...", "axis?"},
                     [=](Context &context, Span span, ArrayRef<Object> arguments) {
                       return join(context, span, arguments, alongNewAxis);
                     }});
  table.push_back({"reshape", {"x", "shape"}, reshape});
  table.push_back({"transpose", {"x", "axes?"}, transpose});
  table.push_back({"roll", {"x", "shift", "axis?"}, roll});
  table.push_back({"take_along", {"x", "indices", "axis"}, takeAlong});
}

} // namespace evoc::frontend
