#include "compiler/transforms/fusion/KernelWriter.h"

#include "dialects/evo/Origin.h"

#include <llvm/ADT/TypeSwitch.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

KernelWriter::Key KernelWriter::keyOf(const void *first, ArrayRef<Index> position) {
  Key key{first};
  for (const Index &index : position)
    key.insert(key.end(), {index.value.getAsOpaquePointer(), index.guard.getAsOpaquePointer()});
  return key;
}

Value KernelWriter::guardOf(ArrayRef<Index> position) {
  Value guard;
  for (const Index &index : position)
    guard = row.both(guard, index.guard);
  return guard;
}

Value KernelWriter::flatten(ArrayRef<Index> position, ArrayRef<int64_t> shape) {
  Value flat = row.intConstant(0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    ArrayRef<int64_t> rest = shape.drop_front(axis);
    auto split = splitFrom.find({keyOf(nullptr, position.drop_front(axis)), rest.vec()});
    if (split != splitFrom.end())
      return row.add(row.affine(flat, 0, elementCount(rest)), split->second);
    flat = row.add(row.affine(flat, 0, shape[axis]), position[axis].value);
  }
  return flat;
}

void KernelWriter::write(const Task &task, Value destination) {
  evo::CheckOp check = task.check;
  row.location = evo::withoutVariableName(check ? check.getLoc() : task.value.getLoc());
  Position position;
  if (rankOf(task.value) > 0)
    position.push_back({task.rows() == 1 ? row.intConstant(0) : rows.getBody()->getArgument(0)});
  writeFrom(task, destination, position);
}

void KernelWriter::writeFrom(const Task &task, Value destination, Position position) {
  ArrayRef<int64_t> shape = shapeOf(task.value);
  if (position.size() < shape.size()) {
    return row.sweep(shape[position.size()], [&](Value index) {
      position.push_back({index});
      writeFrom(task, destination, position);
    });
  }
  Value value;
  if (task.isHome) {
    value = compute(task.value.getDefiningOp(), position);
    elements[keyOf(task.value.getAsOpaquePointer(), position)] = value;
  } else {
    value = element(task.value, position);
  }
  Value index = flatten(position, shape);
  OpBuilder builder = row.innermost();
  if (evo::CheckOp check = task.check)
    kernel::CheckOp::create(builder, row.location, value, check.getNumber());
  else
    kernel::StoreOp::create(builder, row.location, value, destination, index);
}

Value KernelWriter::element(Value tensor, ArrayRef<Index> position) {
  Key key = keyOf(tensor.getAsOpaquePointer(), position);
  if (auto known = elements.find(key); known != elements.end())
    return known->second;
  // An iota is never loaded: a gather by one must see the very index.
  Value buffer = tensor.getDefiningOp<evo::IotaOp>() ? Value() : findBuffer(tensor);
  if (!buffer)
    return elements[key] = compute(tensor.getDefiningOp(), position);

  bool ownRow = rows.getCount() == 1 || (Task::rowsOf(tensor) == rows.getCount() &&
                                         position.front().value == rows.getBody()->getArgument(0));
  Value index = flatten(position, shapeOf(tensor));
  return elements[key] = row.load(buffer, index, guardOf(position), ownRow);
}

Value KernelWriter::compute(Operation *op, ArrayRef<Index> position) {
  llvm::SaveAndRestore place(row.location, evo::withoutVariableName(op->getLoc()));
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<evo::RandomOp, evo::ReduceOp, evo::ViewOp, evo::ReshapeOp, evo::ConcatOp,
            evo::GatherOp>([&](auto typed) { return compute(typed, position); })
      .Case([&](evo::ApplyOp apply) {
        SmallVector<Value> inputs;
        for (Value input : apply.getInputs())
          inputs.push_back(element(input, position.take_front(rankOf(input))));
        return row.apply(apply.getFn(), inputs);
      })
      .Case([&](evo::ConstantOp constant) {
        return row.constant(cast<TypedAttr>(constant.getValue().getSplatValue<Attribute>()));
      })
      .Case([&](evo::IotaOp iota) { return position[iota.getAxis()].value; })
      .Case([&](evo::SeedOp) { return row.seed(); })
      .Case([&](evo::GenerationOp) { return row.generation(); });
}

Value KernelWriter::compute(evo::RandomOp op, ArrayRef<Index> position) {
  size_t keyRank = rankOf(op.getKey());
  Value key = element(op.getKey(), position.take_front(keyRank));
  Value generation = element(op.getGeneration(), {});
  ArrayRef<Index> own = position.drop_front(keyRank);
  if (own.empty())
    return row.draw(op, key, generation, row.intConstant(0), row.intConstant(0));
  Value drawRow = flatten(own.drop_back(), shapeOf(op).drop_front(keyRank).drop_back());
  return row.draw(op, key, generation, drawRow, own.back().value);
}

Value KernelWriter::compute(evo::ReduceOp op, ArrayRef<Index> position) {
  SmallVector<Value> inputs;
  for (const Index &index : position) {
    inputs.push_back(index.value);
    if (index.guard)
      inputs.push_back(index.guard);
  }
  return row.reduce(op.getKind(), shapeOf(op.getSource())[op.getAxis()], inputs, [&](Value along) {
    Position at(position);
    at.insert(at.begin() + op.getAxis(), {along});
    return element(op.getSource(), at);
  });
}

Value KernelWriter::compute(evo::ViewOp op, ArrayRef<Index> position) {
  Position at;
  for (auto [axis, offset, stride] : llvm::zip(op.getAxes(), op.getOffsets(), op.getStrides())) {
    if (axis < 0)
      at.push_back({row.intConstant(offset)});
    else
      at.push_back({row.affine(position[axis].value, offset, stride), position[axis].guard});
  }
  return element(op.getSource(), at);
}

Value KernelWriter::compute(evo::ReshapeOp op, ArrayRef<Index> position) {
  size_t kept = countKeptAxes(op);
  ArrayRef<int64_t> rest = shapeOf(op.getSource()).drop_front(kept);
  Value flat = flatten(position.drop_front(kept), shapeOf(op).drop_front(kept));
  Value guard = guardOf(position.drop_front(kept));

  Position at(position.take_front(kept));
  for (auto [axis, extent] : llvm::enumerate(rest)) {
    Value index = flat;
    if (int64_t inner = elementCount(rest.drop_front(axis + 1)); inner > 1)
      index = row.apply(Fn::FloorDiv, {index, row.intConstant(inner)});
    if (axis > 0)
      index = row.apply(Fn::Mod, {index, row.intConstant(extent)});
    at.push_back({index, guard});
  }
  splitFrom[{keyOf(nullptr, ArrayRef(at).drop_front(kept)), rest.vec()}] = flat;
  return element(op.getSource(), at);
}

Value KernelWriter::compute(evo::ConcatOp op, ArrayRef<Index> position) {
  size_t axis = op.getAxis();
  Index along = position[axis];
  std::optional<int64_t> known = RowBuilder::intValueOf(along.value);
  Position at(position);
  Value result, isPastEarlier;
  int64_t end = 0;
  for (Value piece : op.getPieces()) {
    int64_t start = std::exchange(end, end + shapeOf(piece)[axis]);
    bool isLast = end == shapeOf(op)[axis];
    at[axis] = {row.affine(along.value, -start, 1), along.guard};
    if (known && (*known < end || isLast))
      return element(piece, at);
    if (known)
      continue;
    Value isBeforeEnd = isLast ? Value() : row.apply(Fn::Less, {along.value, row.intConstant(end)});
    at[axis].guard = row.both(along.guard, row.both(isPastEarlier, isBeforeEnd));
    Value own = element(piece, at);
    result = result ? row.apply(Fn::Where, {isPastEarlier, own, result}) : own;
    if (!isLast)
      isPastEarlier = row.apply(Fn::Not, isBeforeEnd);
  }
  return result;
}

Value KernelWriter::compute(evo::GatherOp op, ArrayRef<Index> position) {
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
