// x[...] = v.
#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/MovingSlices.h"
#include "compiler/frontend/Records.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::frontend {
namespace {

class Assignment {
public:
  Assignment(Context &context, Span span, Value target, ArrayRef<Subscript> subscripts,
             Object value)
      : context(context), graph(context.at(span)), span(span), target(target),
        subscripts(subscripts), value(std::move(value)) {}

  Value run() {
    // To read the part refuses too many indices, in the target's own terms.
    if (subscripts.size() > shapeOf(target).size())
      applySubscripts(context, span, {target, span}, subscripts);
    if (subscripts.size() > shapeOf(target).size() ||
        llvm::any_of(subscripts,
                     [](const Subscript &each) { return !each.slice && each.index.isNone(); }))
      return toAnyElements();
    if (llvm::any_of(subscripts, [&](const Subscript &each) { return isMoving(context, each); }))
      return llvm::all_of(subscripts, [&](const Subscript &each) { return isPlain(each); })
                 ? toMovingBox()
                 : toAnyElements();
    if (Value result = toBox())
      return result;
    ArrayRef<Subscript> leading =
        subscripts.take_while([](const Subscript &each) { return !each.slice; });
    return llvm::all_of(subscripts.drop_front(leading.size()), isWhole) ? toRows(leading)
                                                                        : toAnyElements();
  }

private:
  static bool isWhole(const Subscript &each) {
    return each.slice &&
           llvm::all_of(*each.slice, [](const Object &part) { return part.isNone(); });
  }

  /// Whether it is a slice or one index.
  bool isPlain(const Subscript &each) {
    return each.slice || rankOf(toIndexTensor(context, each.index)) == 0;
  }

  Value updatesOfShape(ArrayRef<int64_t> shape) {
    checkShape(context, span, shape);
    return spreadOver(context, value,
                      toTensorOf(context, value, elementTypeOf(target), "the new value"), shape);
  }

  /// If the subscripts are known now and pick neighbours, this is a choice, and fuses like one.
  Value toBox() {
    ArrayRef<int64_t> shape = shapeOf(target);
    Shape first(shape.size(), 0), box(shape), picked;
    for (auto [axis, subscript] : llvm::enumerate(subscripts)) {
      if (!subscript.slice && !isScalarConstant(context, toIndexTensor(context, subscript.index)))
        return {};
      Range range = subscript.slice
                        ? resolveSlice(context, *subscript.slice, shape[axis])
                        : Range{resolveIndex(context, subscript.index, shape[axis]), 1, 1};
      if (range.step != 1 || range.count == 0)
        return {};
      first[axis] = range.first;
      box[axis] = range.count;
      if (subscript.slice)
        picked.push_back(range.count);
    }
    Value placed =
        graph.reshape(updatesOfShape(joinShapes(picked, shape.drop_front(subscripts.size()))), box);
    Value inside = graph.boolConstant(true), zero = graph.number(elementTypeOf(target), 0);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (box[axis] == shape[axis])
        continue;
      Value at = graph.iota(shape, axis);
      inside = graph.apply(
          Fn::And, {inside, graph.apply(Fn::LessEqual, {graph.intConstant(first[axis]), at})});
      inside = graph.apply(
          Fn::And,
          {inside, graph.apply(Fn::Less, {at, graph.intConstant(first[axis] + box[axis])})});
      if (box[axis] == 1)
        continue;
      Shape before(shapeOf(placed));
      before[axis] = first[axis];
      if (first[axis] > 0)
        placed = graph.concat({graph.broadcast(zero, before), placed}, axis);
      placed = graph.pad(placed, axis, shape[axis], zero);
    }
    return graph.apply(Fn::Where, {inside, graph.broadcast(placed, shape), target});
  }

  /// Slices and single indices name no element twice, so lanes can share the updates.
  Value toMovingBox() {
    ArrayRef<Subscript> leading = subscripts;
    while (isWhole(leading.back()))
      leading = leading.drop_back();
    SmallVector<MovingSlice> parts;
    Shape shape;
    for (auto [subscript, extent] : llvm::zip(leading, shapeOf(target))) {
      if (!subscript.slice) {
        parts.push_back({toCheckedIndices(context, subscript.index, extent)});
        continue;
      }
      if (isMoving(context, subscript)) {
        parts.push_back(resolveMovingSlice(context, subscript, extent));
      } else {
        const Range range = resolveSlice(context, *subscript.slice, extent);
        if (range.count == 0)
          return toAnyElements();
        parts.push_back({graph.intConstant(range.first), range.step, range.count});
      }
      shape.push_back(parts.back().count);
    }
    SmallVector<Value> indices;
    int64_t axis = 0;
    for (auto [subscript, part] : llvm::zip(leading, parts))
      indices.push_back(subscript.slice ? part.indices(graph, shape, axis++)
                                        : graph.broadcast(part.first, shape));
    Value updates = updatesOfShape(joinShapes(shape, shapeOf(target).drop_front(leading.size())));
    Value result =
        graph.scatter(evo::Update::Set, target, indices, updates, graph.boolConstant(true));
    result.getDefiningOp<evo::ScatterOp>().setUnique(true);
    return result;
  }

  Value toRows(ArrayRef<Subscript> leading) {
    SmallVector<Object> objects;
    SmallVector<Value> indices;
    for (auto [subscript, extent] : llvm::zip(leading, shapeOf(target))) {
      objects.push_back(subscript.index);
      indices.push_back(toCheckedIndices(context, subscript.index, extent));
    }
    Shape shape = broadcastShape(context, span, objects, indices);
    for (Value &index : indices)
      index = graph.broadcast(index, shape);
    Value updates = updatesOfShape(joinShapes(shape, shapeOf(target).drop_front(indices.size())));
    return graph.scatter(evo::Update::Set, target, indices, updates, graph.boolConstant(true));
  }

  /// Indexes each axis's own numbers in the same way, to learn where each element goes.
  Value toAnyElements() {
    ArrayRef<int64_t> shape = shapeOf(target);
    SmallVector<Value> indices;
    Value whole = shape.empty() ? graph.reshape(target, {1}) : target;
    for (int64_t axis = 0; axis < rankOf(whole); ++axis) {
      Value numbers = shape.empty() ? graph.intConstant(0) : graph.iota(shape, axis);
      indices.push_back(*applySubscripts(context, span, {numbers, span}, subscripts).as<Value>());
    }
    Value updates = updatesOfShape(shapeOf(indices.front()));
    return graph.reshape(
        graph.scatter(evo::Update::Set, whole, indices, updates, graph.boolConstant(true)), shape);
  }

  Context &context;
  evo::GraphBuilder graph;
  Span span;
  Value target;
  ArrayRef<Subscript> subscripts;
  Object value;
};

} // namespace

Object assignSubscripts(Context &context, Span span, const Object &target,
                        ArrayRef<Subscript> subscripts, const Object &value) {
  return combineFields(context, {target, value}, [&](ArrayRef<Object> sides, const std::string &) {
    return Assignment(context, span, *sides[0].as<Value>(), subscripts, sides[1]).run();
  });
}

} // namespace evoc::frontend
