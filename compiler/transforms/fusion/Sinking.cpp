#include "compiler/transforms/fusion/Sinking.h"

using namespace mlir;
using evoc::kernel::BufferKind;

namespace evoc::transforms {
namespace {

using Kind = Task::Kind;

evo::ExternOp exchangeOf(const Group &group) {
  auto call =
      group.tasks.empty() ? nullptr : dyn_cast_or_null<evo::ExternOp>(group.tasks.front()->op);
  return call && call.getExchanges() ? call : nullptr;
}

class Sinker {
public:
  explicit Sinker(std::vector<Group> &groups) : groups(groups) {
    for (auto [index, group] : llvm::enumerate(groups)) {
      for (Task *task : group.tasks) {
        groupOf[task] = index;
        for (Slot *target : task->targets)
          if (target->destination.kind == BufferKind::Temporary)
            writers[target] = task;
        for (const Dependence &dependence : task->dependences)
          readers[dependence.slot].push_back({task, dependence.isRowLocal});
      }
    }
  }

  void run() {
    for (size_t to = groups.size(); to-- > 0;) {
      if (to + 1 < groups.size() && exchangeOf(groups[to + 1])) {
        gatherShard(to);
        continue;
      }
      // Those tasks overwrite what earlier ones read.
      if (groups[to].rows <= 1 || llvm::any_of(groups[to].tasks, [](const Task *task) {
            return task->kind == Kind::Start || task->kind == Kind::Carry;
          }))
        continue;
      int64_t stateBytes = 0;
      for (size_t from = to; from-- > 0;) {
        // A state that is written on the way may need a second buffer, if a moved task reads it.
        for (const Task *task : groups[from].tasks)
          for (Slot *target : task->targets)
            if (target->destination.kind == BufferKind::State)
              stateBytes += kernel::bytesOf(target->value);
        if (groups[from].rows == groups[to].rows && groups[from].live == groups[to].live)
          move(choose(from, to, stateBytes), from, to);
      }
    }
  }

private:
  struct Reader {
    Task *task;
    bool isRowLocal;
  };
  using Tasks = llvm::SetVector<Task *>;

  bool mayMove(Task &task, const Tasks &moved, size_t to) {
    auto isServed = [&](Slot *target) {
      return writers.contains(target) && llvm::all_of(readers[target], [&](Reader reader) {
               return reader.isRowLocal &&
                      (moved.contains(reader.task) || groupOf[reader.task] == to);
             });
    };
    return (task.kind == Kind::Home || task.kind == Kind::Map) &&
           llvm::all_of(task.targets, isServed);
  }

  /// Fills the kernel before an exchange with all that nothing else needs, and with the checks
  /// since the exchange before. The ranks then share that work.
  void gatherShard(size_t to) {
    Task *exchange = groups[to + 1].tasks.front();
    DenseSet<Operation *> checks;
    for (Operation *op = exchange->op->getPrevNode(); op && !isa<evo::ExternOp>(op);
         op = op->getPrevNode())
      if (isa<evo::CheckOp>(op))
        checks.insert(op);
    // It reads its rows as if it were the end of that kernel.
    groupOf[exchange] = to;
    for (const Dependence &dependence : exchange->dependences)
      for (Reader &reader : readers[dependence.slot])
        reader.isRowLocal |= reader.task == exchange;
    for (size_t from = to; from-- > 0;) {
      Tasks moved;
      for (Task *task : llvm::reverse(groups[from].tasks))
        if (groups[from].rows == groups[to].rows &&
            (checks.contains(task->op) || mayMove(*task, moved, to)))
          moved.insert(task);
      move(moved.getArrayRef(), from, to);
    }
  }

  /// Whether the slot must last until that kernel begins.
  bool lastsUntil(Slot *slot, size_t to, const Tasks &moved) {
    return writers.contains(slot) && !moved.contains(writers[slot]) &&
           llvm::any_of(readers[slot], [&](Reader reader) {
             return groupOf[reader.task] >= to || moved.contains(reader.task);
           });
  }

  /// The tasks whose move saves the most, if that is more than `leastBytes`; the last first.
  SmallVector<Task *> choose(size_t from, size_t to, int64_t leastBytes) {
    Tasks moved;
    size_t bestCount = 0;
    int64_t savedBytes = 0;
    for (Task *task : llvm::reverse(groups[from].tasks)) {
      if (!mayMove(*task, moved, to))
        continue;
      llvm::SetVector<Slot *> touched(llvm::from_range, task->targets);
      for (const Dependence &dependence : task->dependences)
        touched.insert(dependence.slot);
      auto keptBytes = [&] {
        int64_t bytes = 0;
        for (Slot *slot : touched)
          bytes += lastsUntil(slot, to, moved) ? kernel::bytesOf(slot->value) : 0;
        return bytes;
      };
      savedBytes += keptBytes();
      moved.insert(task);
      savedBytes -= keptBytes();
      if (savedBytes > leastBytes) {
        leastBytes = savedBytes;
        bestCount = moved.size();
      }
    }
    return llvm::to_vector(moved.getArrayRef().take_front(bestCount));
  }

  void move(ArrayRef<Task *> tasks, size_t from, size_t to) {
    for (Task *task : tasks) {
      llvm::erase(groups[from].tasks, task);
      groups[to].tasks.insert(groups[to].tasks.begin(), task);
      groupOf[task] = to;
    }
  }

  std::vector<Group> &groups;
  DenseMap<Task *, size_t> groupOf;
  /// Of the temporaries that this block makes.
  DenseMap<Slot *, Task *> writers;
  DenseMap<Slot *, SmallVector<Reader>> readers;
};

} // namespace

void sinkTasks(std::vector<Group> &groups) {
  for (size_t index = groups.size(); index-- > 0;)
    if (evo::ExternOp exchange = exchangeOf(groups[index]))
      groups.insert(
          groups.begin() + index,
          {.rows = exchange.getRows(),
           .reason = ("each rank evaluates its own rows of " + exchange.getName()).str()});
  Sinker(groups).run();
  llvm::erase_if(groups, [](const Group &group) { return group.tasks.empty(); });
}

} // namespace evoc::transforms
