#include "compiler/transforms/fusion/LiveRows.h"

using namespace mlir;

namespace evoc::transforms {

Value flagsOfBranch(Operation *op) {
  auto branch = dyn_cast<evo::IfOp>(op);
  auto map = dyn_cast<evo::MapOp>(op->getParentOp());
  auto own = branch && map ? branch.getCondition().getDefiningOp<evo::GatherOp>() : nullptr;
  if (!own || own.getIndices().front() != op->getBlock()->getArgument(0) ||
      own.getSource().getParentBlock() == op->getBlock() ||
      shapeOf(own.getSource()) != ArrayRef<int64_t>(map.getRows()))
    return {};
  return own.getSource();
}

bool checksOnlyWhere(Operation *map, Value flags) {
  return llvm::all_of(bodyOf(map), [&](Operation &op) {
    return !evo::holds<evo::CheckOp>(&op) || (flags && flagsOfBranch(&op) == flags);
  });
}

static Value liveRowsOf(const Task &task) {
  auto copy =
      task.kind == Task::Kind::Home ? task.value.getDefiningOp<evo::MaterializeOp>() : nullptr;
  return copy ? copy.getLive() : Value();
}

static void markLiveRowsIn(ArrayRef<Task *> tasks, const TaskGraph &graph) {
  DenseMap<Slot *, SmallVector<std::pair<Task *, bool>>> readers;
  for (Task *task : tasks) {
    for (const Dependence &dependence : task->dependences)
      readers[dependence.slot].emplace_back(task, dependence.isRowLocal);
    if (task->kind == Task::Kind::Loop)
      markLiveRowsIn(task->body, graph);
  }
  auto maySkip = [&](Task &task, Value flags, Slot *live) {
    const bool isMap = task.kind == Task::Kind::Map;
    if (!live || task.rows() != shapeOf(flags)[0] ||
        (!isMap && (task.kind != Task::Kind::Home || rowAxisOf(shapeOf(task.value)) != 0)))
      return false;
    Operation *op = isMap ? task.op : task.value.getDefiningOp();
    auto mask = flags.getDefiningOp<evo::MaterializeOp>();
    if (!mask || mask->getBlock() != op->getBlock() || !mask->isBeforeInBlock(op) ||
        (isMap && !checksOnlyWhere(op, mask.getSource())))
      return false;
    return liveRowsOf(task) == flags || llvm::all_of(task.targets, [&](Slot *target) {
             return target->destination.kind == kernel::BufferKind::Temporary &&
                    llvm::all_of(readers[target], [&](auto reader) {
                      return reader.first->live == live && reader.second;
                    });
           });
  };
  DenseSet<Value> seen;
  for (size_t end = tasks.size(); end > 0; --end) {
    const Value flags = liveRowsOf(*tasks[end - 1]);
    if (!flags || !seen.insert(flags).second)
      continue;
    Slot *live = graph.slotOf.lookup(flags);
    size_t first = end;
    while (first > 0 && maySkip(*tasks[first - 1], flags, live))
      tasks[--first]->live = live;
    // The first of them opens the kernel, so it waits for all that any of them needs.
    DenseSet<Slot *> made;
    SmallVector<Dependence> needed;
    for (Task *task : tasks.slice(first, end - first)) {
      task->dependences.push_back({.slot = live});
      for (const Dependence &dependence : task->dependences)
        if (!made.contains(dependence.slot))
          needed.push_back({.slot = dependence.slot});
      made.insert_range(task->targets);
    }
    if (first < end) {
      tasks[first]->dependences.append(needed);
      end = first + 1;
    }
  }
}

void markLiveRows(TaskGraph &graph) {
  markLiveRowsIn(graph.initial, graph);
  markLiveRowsIn(graph.generation, graph);
}

} // namespace evoc::transforms
