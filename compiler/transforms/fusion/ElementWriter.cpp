#include "compiler/transforms/fusion/ElementWriter.h"

#include "dialects/evo/Origin.h"

#include <llvm/ADT/TypeSwitch.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

ElementWriter::Key ElementWriter::keyOf(Value tensor, ArrayRef<Index> position) {
  Key key{tensor.getAsOpaquePointer()};
  for (const Index &index : position)
    key.insert(key.end(), {index.value.getAsOpaquePointer(), index.guard.getAsOpaquePointer()});
  return key;
}

Value ElementWriter::guardOf(ArrayRef<Index> position) {
  Value guard;
  for (const Index &index : position)
    guard = row.both(guard, index.guard);
  return guard;
}

Value ElementWriter::flatten(ArrayRef<Index> position, ArrayRef<int64_t> shape) {
  if (shape.empty())
    return row.intConstant(0);
  Value last = position.back().value;
  size_t count = 1;
  if (auto found = splits.find(last); found != splits.end()) {
    const Split &split = found->second;
    auto indices =
        llvm::map_range(position.take_back(split.indices.size()), [](Index i) { return i.value; });
    if (llvm::equal(indices, split.indices) &&
        shape.take_back(split.extents.size()) == ArrayRef(split.extents)) {
      last = split.flat;
      count = split.indices.size();
    }
  }
  Value leading = flatten(position.drop_back(count), shape.drop_back(count));
  return row.add(row.affine(leading, 0, elementCount(shape.take_back(count)), elementCount(shape)),
                 last);
}

Place ElementWriter::placeOf(Slot &slot) {
  auto found = places.find(&slot.memory());
  return found == places.end() ? Place{buffers.of(slot)} : found->second;
}

Value ElementWriter::indexOf(const Place &place, ArrayRef<int64_t> shape,
                             ArrayRef<Index> position) {
  Position at(position);
  Shape extents(shape);
  if (place.rowAxis) {
    at.erase(at.begin() + *place.rowAxis);
    extents.erase(extents.begin() + *place.rowAxis);
  }
  if (place.instance) {
    at.insert(at.begin(), {place.instance});
    extents.insert(extents.begin(), shapeOf(place.buffer)[0]);
  }
  return flatten(at, extents);
}

Value ElementWriter::load(const Place &place, Value tensor, ArrayRef<Index> position) {
  size_t axis = rowAxisOf(shapeOf(tensor));
  bool ownRow = rows.getCount() == 1 || place.instance || kernel::isLocal(place.buffer) ||
                (!position.empty() && shapeOf(tensor)[axis] == rows.getCount() &&
                 position[axis].value == rows.getBody()->getArgument(0));
  Value index = indexOf(place, shapeOf(tensor), position);
  return row.load(place.buffer, index, guardOf(position), ownRow,
                  scopes.lookup(tensor.getParentBlock()));
}

void ElementWriter::remember(Value tensor, ArrayRef<Index> position, Value value) {
  elements[keyOf(tensor, position)] = value;
}

Value ElementWriter::element(Value tensor, ArrayRef<Index> position) {
  Key key = keyOf(tensor, position);
  if (auto known = elements.find(key); known != elements.end())
    return known->second;
  // An iota is never loaded: a gather by one must see the very index.
  if (Slot *slot = graph.slotOf.lookup(tensor); slot && !tensor.getDefiningOp<evo::IotaOp>())
    return elements[key] = load(placeOf(*slot), tensor, position);
  if (Value buffer = buffers.ofGiven(tensor))
    return elements[key] = load({buffer}, tensor, position);
  return elements[key] = compute(tensor.getDefiningOp(), position);
}

Value ElementWriter::compute(Operation *op, ArrayRef<Index> position) {
  llvm::SaveAndRestore place(row.location, evo::withoutVariableName(op->getLoc()));
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<evo::ApplyOp, evo::RandomOp, evo::ReduceOp, evo::DotOp, evo::ViewOp, evo::ReshapeOp,
            evo::ConcatOp, evo::GatherOp>([&](auto typed) { return compute(typed, position); })
      .Case([&](evo::ConstantOp constant) {
        return row.constant(cast<TypedAttr>(constant.getValue().getSplatValue<Attribute>()));
      })
      .Case([&](evo::EmptyOp empty) {
        return row.constant(Builder(empty).getZeroAttr(elementTypeOf(empty)));
      })
      .Case([&](evo::MaterializeOp same) { return element(same.getSource(), position); })
      .Case([&](evo::IotaOp iota) { return position[iota.getAxis()].value; })
      .Case([&](evo::SeedOp) { return row.seed(); })
      .Case([&](evo::GenerationOp) { return row.generation(); });
}

Value ElementWriter::compute(evo::ApplyOp op, ArrayRef<Index> position) {
  SmallVector<Value> inputs;
  for (Value input : op.getInputs())
    inputs.push_back(element(input, position.take_front(rankOf(input))));
  return op.getFn() == Fn::Convert ? row.convert(inputs[0], elementTypeOf(op))
                                   : row.apply(op.getFn(), inputs);
}

Value ElementWriter::compute(evo::RandomOp op, ArrayRef<Index> position) {
  size_t keyRank = rankOf(op.getKey());
  Value key = element(op.getKey(), position.take_front(keyRank));
  Value generation = element(op.getGeneration(), {});
  ArrayRef<Index> own = position.drop_front(keyRank);
  if (own.empty())
    return row.draw(op, key, generation, row.intConstant(0), row.intConstant(0));
  Value drawRow = flatten(own.drop_back(), shapeOf(op).drop_front(keyRank).drop_back());
  return row.draw(op, key, generation, row.convert(drawRow, generation.getType()),
                  own.back().value);
}

Value ElementWriter::reduce(Operation *op, evo::Reduction kind, int64_t extent,
                            ArrayRef<Index> position,
                            function_ref<RowBuilder::Elements(Value)> body) {
  SmallVector<Value> inputs;
  for (const Index &index : position)
    inputs.append({index.value, index.guard ? index.guard : index.value});
  return row.reduce(kind, extent, inputs, scopes.lookup(op->getBlock()), body);
}

Value ElementWriter::compute(evo::ReduceOp op, ArrayRef<Index> position) {
  return reduce(op, op.getKind(), shapeOf(op.getSource())[op.getAxis()], position,
                [&](Value along) {
                  Position at(position);
                  at.insert(at.begin() + op.getAxis(), {along});
                  return RowBuilder::Elements{element(op.getSource(), at)};
                });
}

Value ElementWriter::compute(evo::DotOp op, ArrayRef<Index> position) {
  return reduce(op, evo::Reduction::Dot, shapeOf(op.getLeft()).back(), position, [&](Value along) {
    Position left(position.take_back(rankOf(op.getLeft()))),
        right(position.take_back(rankOf(op.getRight())));
    left.back() = right.end()[-2] = {along};
    return RowBuilder::Elements{element(op.getLeft(), left), element(op.getRight(), right)};
  });
}

Value ElementWriter::compute(evo::ViewOp op, ArrayRef<Index> position) {
  Position at;
  for (auto [axis, offset, stride, extent] :
       llvm::zip(op.getAxes(), op.getOffsets(), op.getStrides(), shapeOf(op.getSource()))) {
    if (axis < 0)
      at.push_back({row.intConstant(offset)});
    else
      at.push_back(
          {row.affine(position[axis].value, offset, stride, extent), position[axis].guard});
  }
  return element(op.getSource(), at);
}

Value ElementWriter::compute(evo::ReshapeOp op, ArrayRef<Index> position) {
  Position at;
  for (AxisGroup group : matchAxes(op)) {
    ArrayRef<Index> own = position.slice(group.firstTo, group.countTo);
    Split split{.extents = Shape(shapeOf(op.getSource()).slice(group.firstFrom, group.countFrom)),
                .flat = flatten(own, shapeOf(op).slice(group.firstTo, group.countTo))};
    for (auto [axis, extent] : llvm::enumerate(split.extents)) {
      Value index = split.flat;
      if (int64_t inner = elementCount(ArrayRef(split.extents).drop_front(axis + 1)); inner > 1)
        index = row.combine(Fn::FloorDiv, index, row.intConstant(inner));
      if (axis > 0)
        index = row.combine(Fn::Mod, index, row.intConstant(extent));
      if (extent <= longestAxis)
        index = row.convert(index, IntegerType::get(op.getContext(), 32));
      split.indices.push_back(index);
      at.push_back({index, guardOf(own)});
    }
    if (group.countFrom > 1)
      splits[split.indices.back()] = split;
  }
  return element(op.getSource(), at);
}

Value ElementWriter::compute(evo::ConcatOp op, ArrayRef<Index> position) {
  size_t axis = op.getAxis();
  Index along = position[axis];
  std::optional<int64_t> known = RowBuilder::intValueOf(along.value);
  Position at(position);
  Value result, isPastEarlier;
  int64_t end = 0;
  for (Value piece : op.getPieces()) {
    int64_t start = std::exchange(end, end + shapeOf(piece)[axis]);
    bool isLast = end == shapeOf(op)[axis];
    at[axis] = {row.affine(along.value, -start, 1, shapeOf(op)[axis]), along.guard};
    if (known && (*known < end || isLast))
      return element(piece, at);
    if (known)
      continue;
    Value isBeforeEnd = isLast ? Value() : row.combine(Fn::Less, along.value, row.intConstant(end));
    at[axis].guard = row.both(along.guard, row.both(isPastEarlier, isBeforeEnd));
    Value own = element(piece, at);
    result = result ? row.apply(Fn::Where, {isPastEarlier, own, result}) : own;
    if (!isLast)
      isPastEarlier = row.apply(Fn::Not, isBeforeEnd);
  }
  return result;
}

Value ElementWriter::compute(evo::GatherOp op, ArrayRef<Index> position) {
  ArrayRef<Index> leading = position.take_front(rankOf(op.getIndices().front()));
  Position at;
  for (Value indices : op.getIndices()) {
    auto iota = indices.getDefiningOp<evo::IotaOp>();
    at.push_back(iota ? leading[iota.getAxis()]
                      : Index{element(indices, leading), guardOf(leading)});
  }
  llvm::append_range(at, position.drop_front(leading.size()));
  return element(op.getSource(), at);
}

} // namespace evoc::transforms
