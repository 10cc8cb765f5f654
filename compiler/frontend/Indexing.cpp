#include "compiler/frontend/Indexing.h"

#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/MovingSlices.h"
#include "compiler/frontend/Records.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::frontend {
namespace {

/// One axis of the result before any gather, and the axis of the source that it runs along.
struct Axis {
  /// -1 for a new axis.
  int64_t source;
  Range range;
  /// What a gather then picks of that range.
  std::optional<MovingSlice> moving;
};

} // namespace

int64_t stepOf(Context &context, const std::array<Object, 3> &parts) {
  int64_t step = parts[2].isNone() ? 1 : toConstantInt(context, parts[2], "a slice's step");
  if (step == 0)
    context.fail(parts[2].span, "a slice's step cannot be 0");
  return step;
}

Range resolveSlice(Context &context, const std::array<Object, 3> &parts, int64_t extent) {
  const int64_t step = stepOf(context, parts);
  int64_t lowest = step > 0 ? 0 : -1, highest = lowest + extent;
  auto bound = [&](const Object &part, int64_t absent) {
    if (part.isNone())
      return absent;
    int64_t at = toConstantInt(context, part, "a slice's bound");
    return std::clamp(at < 0 ? at + extent : at, lowest, highest);
  };
  int64_t first = bound(parts[0], step > 0 ? lowest : highest);
  int64_t stop = bound(parts[1], step > 0 ? highest : lowest);
  return {first, step, std::max<int64_t>(llvm::divideCeilSigned(stop - first, step), 0)};
}

int64_t resolveIndex(Context &context, const Object &object, int64_t extent) {
  int64_t index = toConstantInt(context, object, "this index");
  if (index < -extent || index >= extent)
    context.fail(object.span,
                 fmt::format("index {} is out of range for an axis of length {}", index, extent));
  return index < 0 ? index + extent : index;
}

Value toIndexTensor(Context &context, const Object &object) {
  Value tensor = toTensor(context, object);
  if (elementTypeOf(tensor).isInteger(1))
    context.fail(object.span, "a mask cannot index a tensor, since every shape must be static",
                 "keep all the rows and choose with where(mask, a, b)");
  // One that does not fit is out of range, before and after.
  if (elementTypeOf(tensor).isInteger(64))
    return convert(context, object.span, {tensor, object.span}, context.builder.getI32Type());
  return toTensorOf(context, {tensor, object.span}, context.builder.getI32Type(), "an index");
}

Value toCheckedIndices(Context &context, const Object &object, int64_t extent) {
  Value indices = toIndexTensor(context, object);
  evo::GraphBuilder graph = context.at(object.span);
  Value below = graph.apply(Fn::Less, {indices, graph.intConstant(-extent)});
  Value above = graph.apply(Fn::Less, {graph.intConstant(extent - 1), indices});
  context.forbid(object.span, graph.apply(Fn::Or, {below, above}),
                 fmt::format("an index is out of range for an axis of length {}", extent));
  return graph.apply(Fn::Index, {indices, graph.intConstant(extent)});
}

/// A list stays a list under a constant subscript, so that `X.shape[1:]` is a shape, empty or not.
static std::optional<Object> subscriptList(Context &context, const List &list,
                                           const Subscript &subscript) {
  if (!llvm::all_of(list.items, [](const Object &item) {
        const auto *tensor = item.as<Value>();
        return tensor && rankOf(*tensor) == 0 && elementTypeOf(*tensor).isInteger(32);
      }))
    return std::nullopt;
  if (!subscript.slice || isMoving(context, subscript))
    return std::nullopt;
  Range range = resolveSlice(context, *subscript.slice, list.items.size());
  List part;
  for (int64_t i = 0; i < range.count; ++i)
    part.items.push_back(list.items[range.first + i * range.step]);
  return Object{part};
}

/// One gather, whose result has its axes in their final order: those of `indices` come after the
/// first `before` of `kept`. `indices` share `indexShape`, and pick from the first axes of
/// `source`.
static Value gatherMoving(Context &context, Span span, Value source, SmallVector<Value> indices,
                          ArrayRef<int64_t> indexShape, ArrayRef<Axis> kept, size_t before) {
  Shape shape = llvm::map_to_vector(
      kept, [](const Axis &each) { return each.moving ? each.moving->count : each.range.count; });
  shape.insert(shape.begin() + before, indexShape.begin(), indexShape.end());
  checkShape(context, span, shape);
  for (; kept.size() > before && !kept.back().moving; kept = kept.drop_back())
    shape.pop_back();

  evo::GraphBuilder graph = context.at(span);
  evo::ViewMap spread{shape};
  for (size_t axis = 0; axis < indexShape.size(); ++axis)
    spread.read(before + axis);
  for (Value &index : indices)
    index = graph.view(index, spread);
  for (auto [number, each] : llvm::enumerate(kept)) {
    const int64_t axis = number < before ? number : number + indexShape.size();
    indices.push_back(each.moving ? each.moving->indices(graph, shape, axis)
                                  : graph.iota(shape, axis));
  }
  return graph.gather(source, indices);
}

Object applySubscripts(Context &context, Span span, const Object &source,
                       ArrayRef<Subscript> subscripts) {
  if (const auto *list = source.as<List>(); list && subscripts.size() == 1)
    if (std::optional<Object> part = subscriptList(context, *list, subscripts.front()))
      return *part;
  if (const auto *name = subscripts.size() == 1 ? subscripts.front().index.as<Text>() : nullptr;
      name && source.as<Record>()) {
    Record record = *source.as<Record>();
    return fieldOf(context, record, subscripts.front().index.span, name->characters).value;
  }
  if (source.as<Record>())
    return combineFields(context, source, [&](ArrayRef<Object> field, const std::string &) {
      return *applySubscripts(context, span, field.front(), subscripts).as<Value>();
    });
  Value tensor = toTensor(context, source);
  ArrayRef<int64_t> shape = shapeOf(tensor);

  // `gathered` axes are moved to the front and indexed together; `kept` ones follow them.
  SmallVector<Axis> gathered, kept;
  Shape fixed(shape.size(), 0), indexPositions;
  SmallVector<Object> indexObjects;
  SmallVector<Value> indices;
  int64_t axis = 0, keptBeforeIndices = 0;
  for (auto [position, subscript] : llvm::enumerate(subscripts)) {
    if (!subscript.slice && subscript.index.isNone()) {
      kept.push_back({-1, {0, 1, 1}});
      continue;
    }
    if (axis == rankOf(tensor))
      context.fail(subscript.index.span,
                   fmt::format("too many indices for {}", describe(context, {tensor})));
    if (isMoving(context, subscript)) {
      kept.push_back(
          {axis, {0, 1, shape[axis]}, resolveMovingSlice(context, subscript, shape[axis])});
    } else if (subscript.slice) {
      kept.push_back({axis, resolveSlice(context, *subscript.slice, shape[axis])});
      if (kept.back().range.count == 0)
        context.fail(subscript.index.span,
                     fmt::format("this slice of an axis of length {} is empty", shape[axis]));
    } else {
      Object index{toIndexTensor(context, subscript.index), subscript.index.span};
      if (isScalarConstant(context, *index.as<Value>())) {
        fixed[axis] = resolveIndex(context, index, shape[axis]);
      } else {
        gathered.push_back({axis, {0, 1, shape[axis]}});
        indexObjects.push_back(index);
        indices.push_back(toCheckedIndices(context, index, shape[axis]));
      }
      indexPositions.push_back(position);
      keptBeforeIndices = kept.size();
    }
    ++axis;
  }
  for (; axis < rankOf(tensor); ++axis)
    kept.push_back({axis, {0, 1, shape[axis]}});

  SmallVector<Axis> axes = gathered;
  llvm::append_range(axes, kept);
  evo::ViewMap map;
  for (const Axis &each : axes)
    map.shape.push_back(each.range.count);
  checkShape(context, span, map.shape);
  for (int64_t from = 0; from < rankOf(tensor); ++from) {
    const Axis *to = llvm::find_if(axes, [&](const Axis &each) { return each.source == from; });
    if (to == axes.end())
      map.read(-1, fixed[from]);
    else
      map.read(to - axes.begin(), to->range.first, to->range.step);
  }
  evo::GraphBuilder graph = context.at(span);
  Value result = graph.view(tensor, map);
  const bool moves = llvm::any_of(kept, [](const Axis &each) { return each.moving.has_value(); });
  if (indices.empty() && !moves)
    return {result};

  // The axes of neighbouring indices take their place; those of separated ones come first.
  if (indices.empty() ||
      indexPositions.back() - indexPositions.front() + 1 != std::ssize(indexPositions))
    keptBeforeIndices = 0;
  Shape indexShape = broadcastShape(context, span, indexObjects, indices);
  for (Value &index : indices)
    index = graph.broadcast(index, indexShape);
  if (moves)
    return {gatherMoving(context, span, result, indices, indexShape, kept, keptBeforeIndices)};

  checkShape(context, span, joinShapes(indexShape, ArrayRef(map.shape).drop_front(indices.size())));
  result = graph.gather(result, indices);
  Shape order = llvm::to_vector(llvm::seq(rankOf(result)));
  std::rotate(order.begin(), order.begin() + indexShape.size(),
              order.begin() + indexShape.size() + keptBeforeIndices);
  return {graph.transpose(result, order)};
}

} // namespace evoc::frontend
