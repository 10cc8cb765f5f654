#include "compiler/transforms/fusion/Groups.h"

#include "compiler/costs/Prices.h"
#include "compiler/transforms/fusion/Sinking.h"
#include "dialects/evo/Origin.h"

#include <fmt/format.h>

using namespace mlir;

namespace evoc::transforms {

using Kind = Task::Kind;

static double wideRowsOf(const Task &task) {
  double most = task.wideRows;
  for (const Task *inner : task.body)
    most = std::max(most, wideRowsOf(*inner));
  return task.kind == Kind::Map ? most * static_cast<double>(task.rows()) : most;
}

static bool suitsOneWorker(const Task *task) {
  return task->rows() == 1 || (task->work <= costs::kernelStartWork &&
                               wideRowsOf(*task) <= costs::wideRowsPerTwoLaunches);
}

std::string nameOf(const Slot &slot) {
  if (slot.shared && slot.shared->destination.kind == kernel::BufferKind::State)
    return nameOf(*slot.shared);
  StringRef name = slot.destination.name;
  if (name.empty())
    name = evo::variableNameOf(slot.value.getLoc());
  return name.empty() ? fmt::format("line{}", evo::lineOf(slot.value.getLoc())) : name.str();
}

std::string nameOf(const Task &task) {
  return task.targets.empty() ? "check" : nameOf(*task.targets.back());
}

static std::string say(Location location, std::string_view text) {
  // The statement that the user reads first, and the line in a function that it calls.
  unsigned outer = evo::framesOf(location).front().line, inner = evo::lineOf(location);
  if (outer && outer != inner)
    return fmt::format("line {}: {} (by way of line {})", outer, text, inner);
  return inner ? fmt::format("line {}: {}", inner, text) : std::string(text);
}

static std::string countRows(int64_t rows) {
  return fmt::format("{} row{}", rows, rows == 1 ? "" : "s");
}

static std::string_view libraryNameOf(const Task &task) {
  if (auto call = dyn_cast_or_null<evo::ExternOp>(task.op))
    return call.getName();
  if (isa<evo::ScatterOp>(task.op))
    return "scatter_add";
  return cast<evo::LibraryKernelOp>(task.op).getBuiltinName();
}

/// `blocker` is what the task reads from `previous` in a way that rules out sharing it.
static std::string explain(const Task &task, const Dependence *blocker, const Group &previous) {
  Operation *cause = blocker ? blocker->cause : nullptr;
  Location place = task.location();
  if (auto call = dyn_cast_or_null<evo::ExternOp>(task.op))
    return say(place, fmt::format("{} {}", libraryNameOf(task),
                                  call.getExchanges()
                                      ? "sends its scores to the other ranks"
                                      : "is your own code, and takes its rows from memory"));
  if (task.kind == Kind::Library && !isa<evo::ScatterOp>(task.op))
    return say(place, fmt::format("{} needs every score", libraryNameOf(task)));
  if (task.kind == Kind::Loop)
    return say(place, "this loop or branch works on whole tensors, kernel by kernel");
  if (isa_and_nonnull<evo::ScatterOp>(task.op))
    return say(place, "the updates are made in order");
  if (task.kind == Kind::Sort)
    return say(place, "a sort needs every element");
  if (task.kind == Kind::Start || task.kind == Kind::Carry)
    return say(place, fmt::format("{} is copied, since it is about to change", nameOf(task)));
  if (task.live)
    return say(place, fmt::format("{} is computed only for the rows in use", nameOf(task)));
  if (previous.live)
    return say(place, fmt::format("{} needs the idle rows too", nameOf(task)));
  if (previous.rows == 0)
    return say(place, fmt::format("{} comes after {}, which runs on its own", nameOf(task),
                                  previous.tasks.front()->kind == Kind::Library
                                      ? libraryNameOf(*previous.tasks.front())
                                      : "a loop or branch"));
  if (!blocker)
    return say(place, fmt::format("{} runs over {}, and the kernel before over {}", nameOf(task),
                                  countRows(task.rows()), countRows(previous.rows)));
  std::string source = nameOf(*blocker->slot);
  if (isa_and_nonnull<evo::ReduceOp, evo::DotOp>(cause)) {
    auto reduce = dyn_cast<evo::ReduceOp>(cause);
    return say(cause->getLoc(),
               fmt::format("{} needs every row of {}",
                           reduce ? stringifyReduction(reduce.getKind()).str() : "@", source));
  }
  if (task.value && task.value.getDefiningOp<evo::MaterializeOp>() &&
      isa_and_nonnull<evo::ReshapeOp>(cause))
    return say(place, fmt::format("each part of this reduction needs many rows of {}", source));
  if (isa_and_nonnull<evo::MaterializeOp>(blocker->slot->value.getDefiningOp()))
    return say(place, fmt::format("{} needs all of {}", nameOf(task), source));
  if (previous.rows == 1)
    return say(place, fmt::format("every row of {} needs {}", nameOf(task), source));
  return say(cause ? cause->getLoc() : place,
             fmt::format("{} reads other rows of {}", nameOf(task), source));
}

namespace {

class Grouper {
public:
  explicit Grouper(bool fusing) : fusing(fusing) {}

  void add(Task &task) {
    size_t index = earliestGroup(task);
    while (index < groups.size() && !accepts(index, task))
      ++index;
    if (index == groups.size())
      index = joinsAsOneRow(task) ? index - 1 : open(task);
    groups[index].tasks.push_back(&task);
    for (Slot *target : task.targets)
      writers[target] = index;
  }

  std::vector<Group> finish() {
    for (size_t index = 1; index < groups.size(); ++index) {
      Group &group = groups[index];
      const Task &first = *group.tasks.front();
      group.reason = fusing ? explain(first, findBlocker(index - 1, first), groups[index - 1])
                            : "fusion is off at -O0";
      for (Group *outer = &group; !outer->body.empty(); outer = &outer->body.front())
        outer->body.front().reason = group.reason;
    }
    if (fusing)
      sinkTasks(groups);
    return std::move(groups);
  }

private:
  static bool isKernel(const Task &task) {
    return task.kind != Kind::Library && task.kind != Kind::Loop;
  }

  /// After every reader of what it might overwrite. A loop's scalar is not worth a kernel for that,
  /// and gets memory of its own.
  static bool goesLast(const Task &task) {
    return task.kind == Kind::Carry || (task.kind == Kind::Start && rankOf(task.value) > 0);
  }

  size_t earliestGroup(const Task &task) const {
    if (goesLast(task) && !groups.empty()) {
      bool mayJoin = groups.back().rows == 1 || groups.back().tasks.front()->kind == task.kind;
      return groups.size() - (mayJoin ? 1 : 0);
    }
    size_t index = 0;
    for (const Dependence &dependence : task.dependences)
      index = std::max(index, writers.lookup(dependence.slot));
    return index;
  }

  /// What the task reads from the group across its rows, if anything.
  const Dependence *findBlocker(size_t index, const Task &task) const {
    for (const Dependence &dependence : task.dependences)
      if (!dependence.isRowLocal && writers.lookup_or(dependence.slot, SIZE_MAX) == index)
        return &dependence;
    return nullptr;
  }

  bool accepts(size_t index, const Task &task) const {
    int64_t rows = groups[index].rows;
    if (!fusing || !isKernel(task) || task.live != groups[index].live)
      return false;
    if (rows == 1)
      return suitsOneWorker(&task);
    return rows == task.rows() && !findBlocker(index, task);
  }

  /// Gives the last kernel to one worker, if it and the task are too small to need more.
  bool joinsAsOneRow(const Task &task) {
    if (!fusing || groups.empty() || groups.back().rows == 0 || !isKernel(task) || task.live ||
        groups.back().live)
      return false;
    double work = task.work;
    for (const Task *earlier : groups.back().tasks)
      work += earlier->work;
    if (work > costs::kernelStartWork || !suitsOneWorker(&task) ||
        !llvm::all_of(groups.back().tasks, suitsOneWorker))
      return false;
    groups.back().rows = 1;
    return true;
  }

  /// A new kernel goes as early as it can, so that it does not come between two that could be one.
  size_t open(Task &task) {
    Group group{.rows = isKernel(task) ? task.rows() : 0, .live = task.live};
    if (task.kind == Kind::Loop)
      group.body = groupTasks(task.body, fusing);
    size_t index = groups.size();
    if (fusing && isKernel(task) && !goesLast(task)) {
      index = 0;
      for (const Dependence &dependence : task.dependences)
        if (writers.contains(dependence.slot))
          index = std::max(index, writers[dependence.slot] + 1);
    }
    if (index < groups.size())
      for (auto &[slot, writer] : writers)
        writer += writer >= index ? 1 : 0;
    groups.insert(groups.begin() + index, std::move(group));
    return index;
  }

  std::vector<Group> groups;
  bool fusing;
  /// The group that last wrote each slot.
  DenseMap<Slot *, size_t> writers;
};

} // namespace

std::vector<Group> groupTasks(ArrayRef<Task *> tasks, bool fusing) {
  Grouper grouper(fusing);
  for (Task *task : tasks)
    grouper.add(*task);
  return grouper.finish();
}

} // namespace evoc::transforms
