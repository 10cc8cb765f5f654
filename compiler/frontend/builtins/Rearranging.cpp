// Built-ins that move elements without changing them.
#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/Builtins.h"
#include "compiler/frontend/Indexing.h"
#include "compiler/frontend/Records.h"

using namespace mlir;

namespace evoc::frontend {

static int64_t axisOrFirst(Context &context, Span span, const Object &axis, int64_t rank) {
  return toAxis(context, axis.isNone() ? Object{Literal::of(0), span} : axis, rank);
}

static Value joinTensors(Context &context, Span span, ArrayRef<Object> objects, const Object &along,
                         bool alongNewAxis) {
  SmallVector<Value> pieces = toCommonType(context, objects, Need::Any);
  ArrayRef<int64_t> first = shapeOf(pieces.front());
  if (first.empty() && !alongNewAxis)
    context.fail(objects.front().span, "a scalar has no axis to join along", "write [x]");
  int64_t axis = axisOrFirst(context, span, along, first.size() + alongNewAxis);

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
  return graph.concat(pieces, axis);
}

static Object join(Context &context, Span span, ArrayRef<Object> arguments, bool alongNewAxis) {
  ArrayRef<Object> objects = arguments[0].as<List>()->items;
  // NumPy's spelling, concat([a, b]), would otherwise quietly mean something else.
  if (objects.size() == 1 && objects.front().as<List>())
    objects = objects.front().as<List>()->items;
  if (objects.empty())
    context.fail(span, "there is nothing to join");
  context.countStep(span, objects.size() - 1);
  return combineFields(context, objects, [&](ArrayRef<Object> pieces, const std::string &) {
    return joinTensors(context, span, pieces, arguments[1], alongNewAxis);
  });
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
    *free = std::max<int64_t>(elements / elementCount(shape), 1);
  checkShape(context, arguments[1].span, shape);
  if (elementCount(shape) != elements)
    context.fail(arguments[1].span,
                 fmt::format("the {} elements of {} do not fill the shape {}", elements,
                             describe(context, {source}), formatShape(written)));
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
                 fmt::format("this must name each axis of {} once", describe(context, {source})));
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
  checkShape(context, span, shapeOf(source));
  Value given = toTensorOf(context, arguments[1], context.builder.getI32Type(), "the shift");
  if (rankOf(given) > 0)
    context.fail(arguments[1].span, fmt::format("the shift must be one int, but this is {}",
                                                describe(context, {given})));
  if (!isScalarConstant(context, given)) {
    Value count = graph.intConstant(length);
    Value from = graph.apply(evo::Fn::Sub,
                             {graph.iota({length}, 0), graph.apply(evo::Fn::Mod, {given, count})});
    source =
        graph.gather(graph.moveAxis(source, axis, 0), graph.apply(evo::Fn::Mod, {from, count}));
    source = graph.moveAxis(source, 0, axis);
  } else if (int64_t shift =
                 llvm::mod(toConstantInt(context, {given, span}, "the shift"), length)) {
    source = graph.concat({graph.slice(source, axis, length - shift, shift),
                           graph.slice(source, axis, 0, length - shift)},
                          axis);
  }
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

static Object moveAxis(Context &context, Span span, ArrayRef<Object> arguments) {
  Value source = toTensor(context, arguments[0]);
  int64_t from = toAxis(context, arguments[1], rankOf(source));
  return {context.at(span).moveAxis(source, from, toAxis(context, arguments[2], rankOf(source)))};
}

static Object scatter(Context &context, Span span, ArrayRef<Object> arguments, evo::Update kind) {
  evo::GraphBuilder graph = context.at(span);
  Value base =
      toCommonType(context, arguments[0], kind == evo::Update::Set ? Need::Any : Need::Number)
          .front();
  if (rankOf(base) == 0)
    context.fail(arguments[0].span, "a scalar has no rows to update");
  const auto *list = arguments[1].as<List>();
  const ArrayRef<Object> given = list && list->isTuple ? ArrayRef(list->items) : arguments[1];
  if (std::ssize(given) > rankOf(base))
    context.fail(arguments[1].span,
                 fmt::format("too many indices for {}", describe(context, {base})));
  SmallVector<Value> indices =
      llvm::map_to_vector(given, [&](const Object &each) { return toIndexTensor(context, each); });
  const Shape places = broadcastShape(context, span, given, indices);
  Value mask = graph.boolConstant(true);
  if (!arguments[3].isNone())
    mask = spreadOver(context, arguments[3],
                      toTensorOf(context, arguments[3], elementTypeOf(mask), "the mask"), places);
  for (auto [index, object, extent] : llvm::zip(indices, given, shapeOf(base))) {
    index = graph.broadcast(index, places);
    if (!arguments[3].isNone())
      index = graph.apply(evo::Fn::Where, {mask, index, graph.intConstant(0)});
    index = toCheckedIndices(context, {index, object.span}, extent);
  }
  Shape shape = joinShapes(places, shapeOf(base).drop_front(indices.size()));
  checkShape(context, span, shape);
  Value values = toTensorOf(context, arguments[2], elementTypeOf(base), "the values");
  return {
      graph.scatter(kind, base, indices, spreadOver(context, arguments[2], values, shape), mask)};
}

void addRearrangingBuiltins(std::vector<Builtin> &table) {
  for (auto [name, kind] : {std::pair("scatter", evo::Update::Set),
                            {"scatter_add", evo::Update::Add},
                            {"scatter_min", evo::Update::Min}})
    table.push_back({.name = name,
                     .parameters = {"x", "indices", "values", "mask?"},
                     .build =
                         [kind](Context &context, Span span, ArrayRef<Object> arguments) {
                           return scatter(context, span, arguments, kind);
                         },
                     .takesTuple = true});
  table.push_back({"moveaxis", {"x", "source", "destination"}, moveAxis});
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
