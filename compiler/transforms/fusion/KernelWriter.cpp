#include "compiler/transforms/fusion/KernelWriter.h"

#include "dialects/evo/Origin.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

using Kind = Task::Kind;

void KernelWriter::write(ArrayRef<Task *> tasks) {
  for (const Task *task : tasks) {
    if (task->isElided)
      continue;
    row.location = evo::withoutVariableName(task->location());
    if (task->kind != Kind::Row)
      for (Slot *target : task->targets)
        choosePlace(target->memory());
    if (task->kind == Kind::Scatter)
      writeScatter(*task);
    else if (task->kind == Kind::Sort)
      writeSort(*task);
    else if (task->kind == Kind::Map)
      writeMap(*task);
    else if (task->kind == Kind::Loop)
      writeLoop(*task);
    else
      writeElements(*task);
  }
}

void KernelWriter::choosePlace(Slot &slot) {
  if (elements.places.contains(&slot) || (!mapRow && !buffers.isWithinOneKernel(slot)))
    return;
  Shape shape(shapeOf(slot.value));
  Type element = elementTypeOf(slot.value);
  Place place;
  if (takesRows()) {
    place.rowAxis = slot.value.getDefiningOp<evo::MapOp>() ? 0 : rowAxisOf(shape);
    shape.erase(shape.begin() + *place.rowAxis);
  }
  int64_t bytes = elementCount(shape) == 1
                      ? 0
                      : llvm::alignTo(elementCount(shape) * kernel::elementBytes(element), 16);
  if (std::cmp_less_equal(localBytes + bytes,
                          rows->getParentOfType<kernel::ProgramOp>().getLocalBytes())) {
    localBytes += bytes;
    OpBuilder builder = row.innermost();
    place.buffer = kernel::LocalOp::create(builder, row.location, MemRefType::get(shape, element));
  } else if (mapRow) {
    place.buffer = buffers.addTemporary(nameOf(slot), joinShapes({instances}, shape), element);
    place.instance = instance;
  } else {
    place = {buffers.of(slot)};
  }
  elements.places[&slot] = place;
}

void KernelWriter::forEach(ArrayRef<int64_t> shape, Position position, bool isOrdered,
                           Visit visit) {
  position.resize(shape.size());
  Index *next = llvm::find_if(position, [](const Index &index) { return !index.value; });
  if (next == position.end())
    return visit(position);
  row.sweep(shape[next - position.begin()], isOrdered, [&](Value index) {
    next->value = index;
    forEach(shape, position, isOrdered, visit);
  });
}

void KernelWriter::store(Slot &slot, ArrayRef<Index> position, Value value) {
  Place place = elements.placeOf(slot);
  Value index = elements.indexOf(place, shapeOf(slot.value), position);
  OpBuilder builder = row.innermost();
  kernel::StoreOp::create(builder, row.location, value, place.buffer, index);
}

void KernelWriter::writeElements(const Task &task) {
  ArrayRef<int64_t> shape = shapeOf(task.value);
  Position start(shape.size());
  if (takesRows())
    start[rowAxisOf(shape)] = {rows.getBody()->getArgument(0)};
  forEach(shape, start, /*isOrdered=*/false, [&](ArrayRef<Index> position) {
    Value value = task.kind == Kind::Home ? elements.compute(task.value.getDefiningOp(), position)
                                          : elements.element(task.value, position);
    elements.remember(task.value, position, value);
    if (task.kind == Kind::Check) {
      row.check(value, cast<evo::CheckOp>(task.op).getNumber());
      return;
    }
    Position at(position);
    if (task.kind == Kind::Row)
      at.insert(at.begin(), {mapRow});
    store(*task.targets.front(), at, value);
  });
}

void KernelWriter::writeScatter(const Task &task) {
  auto op = cast<evo::ScatterOp>(task.op);
  Slot &target = *task.targets.front();
  auto mask = op.getMask().getDefiningOp<evo::ConstantOp>();
  bool isMasked = !mask || rankOf(mask) > 0 || !mask.getValue().getSplatValue<bool>();

  auto update = [&](ArrayRef<Index> from, ArrayRef<Index> to) {
    Value value = elements.element(op.getUpdates(), from);
    if (op.getKind() == evo::Update::Set && !isMasked)
      return store(target, to, value);
    Place place = elements.placeOf(target);
    Value old = row.load(place.buffer, elements.indexOf(place, shapeOf(op), to), {},
                         /*ownRow=*/true, row.innermostBlock());
    if (op.getKind() == evo::Update::Add) {
      value = row.apply(Fn::Add, {old, value});
    } else if (op.getKind() == evo::Update::Min) {
      Value wins = row.apply(
          Fn::Or, {row.apply(Fn::Less, {value, old}), row.apply(Fn::NotEqual, {old, old})});
      value = row.apply(Fn::Where, {wins, value, old});
    }
    if (isMasked)
      value = row.apply(
          Fn::Where,
          {elements.element(op.getMask(), from.take_front(rankOf(op.getMask()))), value, old});
    store(target, to, value);
  };
  forEach(shapeOf(op.getIndices().front()), {}, /*isOrdered=*/!op.getUnique(),
          [&](ArrayRef<Index> leading) {
            Position picked;
            for (Value indices : op.getIndices())
              picked.push_back({elements.element(indices, leading)});
            forEach(shapeOf(op), picked, /*isOrdered=*/false, [&](ArrayRef<Index> to) {
              Position from(leading);
              llvm::append_range(from, to.drop_front(picked.size()));
              update(from, to);
            });
          });
}

void KernelWriter::writeSort(const Task &task) {
  auto op = cast<evo::SortOp>(task.op);
  const Place place = elements.placeOf(*task.targets.front());
  Value first = elements.indexOf(place, shapeOf(op), Index{row.intConstant(0)});
  OpBuilder builder = row.innermost();
  kernel::SortOp::create(builder, row.location, place.buffer, first, shapeOf(op)[0],
                         op.getWanted());
}

void KernelWriter::writeLoop(const Task &task) {
  kernel::WhileOp loop = row.repeat(elements.placeOf(*task.targets.front()).buffer,
                                    isa<evo::IfOp>(task.op), [&] { writeBody(task); });
  if (auto source = dyn_cast<evo::WhileOp>(task.op); source && source.getMostTrips() > 0)
    loop.setMostTrips(source.getMostTrips());
}

void KernelWriter::writeMap(const Task &task) {
  auto map = cast<evo::MapOp>(task.op);
  auto writeRow = [&](Value number) {
    llvm::SaveAndRestore inside(mapRow, number);
    elements.remember(map.getBody().getArgument(0), {}, number);
    writeBody(task);
  };
  if (takesRows())
    return writeRow(rows.getBody()->getArgument(0));
  row.sweep(map.getRows(), /*isOrdered=*/false, [&](Value number) {
    int64_t all = instances * map.getRows();
    llvm::SaveAndRestore which(
        instance,
        instances == 1 ? number : row.add(row.affine(instance, 0, map.getRows(), all), number));
    llvm::SaveAndRestore count(instances, all);
    writeRow(number);
  });
}

void KernelWriter::writeBody(const Task &task) {
  elements.scopes[&task.op->getRegion(0).front()] = row.innermostBlock();
  write(task.body);
}

} // namespace evoc::transforms
