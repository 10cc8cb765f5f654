#include "compiler/transforms/fusion/Sharing.h"

using namespace mlir;

namespace evoc::transforms {
namespace {

using Kind = Task::Kind;

/// Works on the tasks of one block.
class Sharer {
public:
  Sharer(ArrayRef<Group> groups, const TaskGraph &graph) : groups(groups), graph(graph) {}

  void run() {
    size_t order = 0;
    for (const Group &group : groups) {
      for (Task *task : group.tasks) {
        for (const Dependence &dependence : task->dependences)
          reads[dependence.slot].push_back({order, &group, dependence});
        if (task->kind == Kind::Carry) {
          carriedTo[graph.slotOf.at(task->value)] = task->targets.front();
          carried.insert(task->targets.front());
        }
        ++order;
      }
    }
    order = 0;
    for (const Group &group : groups) {
      for (Task *task : group.tasks) {
        share(*task, order++, group);
        if (task->kind == Kind::Loop && group.rows == 0)
          Sharer(group.body, graph).run();
        else if (!task->body.empty())
          Sharer(Group{.tasks = llvm::to_vector(task->body), .rows = 1}, graph).run();
      }
    }
  }

private:
  struct Read {
    size_t order;
    const Group *group;
    Dependence dependence;
  };

  /// The first slot of this block that had the same memory.
  Slot *firstOf(Slot *slot) const { return firsts.lookup_or(slot, slot); }

  /// Whether the task at `order` may overwrite that memory, element by element.
  bool isFree(Slot *first, size_t order, const Group &group) {
    return llvm::all_of(reads[first], [&](const Read &read) {
      if (read.order == order)
        return read.dependence.isInStep;
      return read.order < order &&
             (read.group != &group || group.rows == 1 || read.dependence.isRowLocal);
    });
  }

  void takeOver(Slot *slot, Slot *first) {
    slot->shared = firsts[slot] = first;
    SmallVector<Read> later = reads.lookup(slot);
    llvm::append_range(reads[first], later);
  }

  /// The slot whose elements the task only copies, if there is one.
  Slot *sourceOf(const Task &task) const {
    if (task.kind == Kind::Start || task.kind == Kind::Carry || task.kind == Kind::Copy)
      return graph.slotOf.lookup(task.value);
    auto copy = task.kind == Kind::Home ? task.value.getDefiningOp<evo::MaterializeOp>() : nullptr;
    return copy ? graph.slotOf.lookup(copy.getSource()) : nullptr;
  }

  /// A state's new value has memory of its own, so all that leads up to it can be made there.
  void moveIntoState(Task &task, Slot *source, size_t order, const Group &group) {
    if (!temporaries.contains(source) ||
        (task.kind == Kind::Start && !isFree(source, order, group)))
      return;
    temporaries.erase(source);
    source->shared = task.targets.front();
    task.isElided = true;
  }

  void share(Task &task, size_t order, const Group &group) {
    Slot *source = firstOf(sourceOf(task));
    if (task.kind == Kind::Carry) {
      task.isElided = source == task.targets.front();
      return;
    }
    if (source && task.targets.front()->destination.kind == kernel::BufferKind::State)
      return moveIntoState(task, source, order, group);
    if (task.kind != Kind::Row)
      for (Slot *target : task.targets)
        if (target->destination.kind == kernel::BufferKind::Temporary)
          temporaries.insert(target);
    if ((task.kind != Kind::Home && task.kind != Kind::Start) ||
        !temporaries.contains(task.targets[0]))
      return;

    // A value that is carried on must not lie where another one is about to be put.
    Slot *target = task.targets.front(), *next = carriedTo.lookup(target);
    bool isOwned =
        temporaries.contains(source) || (carried.contains(source) && (!next || next == source));
    if (isOwned && isFree(source, order, group)) {
      takeOver(target, source);
      task.isElided = true;
    } else if (next && isFree(next, order, group)) {
      takeOver(target, next);
    }
  }

  ArrayRef<Group> groups;
  const TaskGraph &graph;
  DenseMap<Slot *, SmallVector<Read>> reads;
  DenseMap<Slot *, Slot *> firsts, carriedTo;
  /// What this block may overwrite: its own temporaries, and what its loop carries and it changes.
  DenseSet<Slot *> temporaries, carried;
};

} // namespace

void shareSlots(ArrayRef<Group> phase, const TaskGraph &graph) { Sharer(phase, graph).run(); }

} // namespace evoc::transforms
