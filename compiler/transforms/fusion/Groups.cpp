#include "compiler/transforms/fusion/Groups.h"

#include "dialects/evo/Origin.h"

#include <fmt/core.h>

using namespace mlir;

namespace evoc::transforms {

std::string nameOf(const Task &task) {
  if (!task.destination.name.empty())
    return task.destination.name.str();
  if (task.check)
    return "check";
  StringRef name = evo::variableNameOf(task.value.getLoc());
  return name.empty() ? fmt::format("line{}", evo::lineOf(task.value.getLoc())) : name.str();
}

static std::string explain(const Task &task, const Dependence *blocker, const Task *producer,
                           const Task &previous) {
  Operation *cause = blocker ? blocker->cause : nullptr;
  evo::CheckOp check = task.check;
  Location place = check ? check.getLoc() : task.value.getLoc();
  auto say = [&](Location location, std::string_view text) {
    unsigned line = evo::lineOf(location);
    return line ? fmt::format("line {}: {}", line, text) : std::string(text);
  };
  if (task.topk())
    return say(place, "topk needs every score");
  if (producer ? producer->topk() : previous.topk())
    return say(place, fmt::format("{} comes after topk, which runs on its own", nameOf(task)));
  if (auto reduce = dyn_cast_or_null<evo::ReduceOp>(cause))
    return say(cause->getLoc(),
               fmt::format("{} needs every row of {}", stringifyReduction(reduce.getKind()).str(),
                           nameOf(*producer)));
  if (producer && producer->rows() == 1)
    return say(place, fmt::format("every row of {} needs {}", nameOf(task), nameOf(*producer)));
  if (producer)
    return say(cause ? cause->getLoc() : place,
               fmt::format("{} reads other rows of {}", nameOf(task), nameOf(*producer)));
  return say(place, fmt::format("{} has {} rows, and the kernel before has {}", nameOf(task),
                                task.rows(), previous.rows()));
}

std::vector<Group> groupTasks(ArrayRef<Task> tasks, bool inLoop, bool fusing) {
  std::vector<Group> groups;
  DenseMap<Value, std::pair<const Task *, size_t>> homes;
  for (const Task &task : tasks) {
    if (task.inLoop != inLoop)
      continue;

    // A task may share a kernel with what it reads row by row, and must follow all else it reads.
    size_t index = 0;
    const Dependence *blocker = nullptr;
    for (const Dependence &dependence : task.dependences) {
      auto [producer, group] = homes.at(dependence.stored);
      bool mayShare = dependence.isRowLocal && !producer->topk();
      index = std::max(index, group + (mayShare ? 0 : 1));
      if (!mayShare && group + 1 == groups.size())
        blocker = &dependence;
    }
    auto accepts = [&](const Group &group) {
      const Task &first = *group.tasks.front();
      return fusing && !task.topk() && !first.topk() && first.rows() == task.rows();
    };
    while (index < groups.size() && !accepts(groups[index]))
      ++index;

    if (index == groups.size()) {
      std::string reason;
      if (index > 0)
        reason = fusing
                     ? explain(task, blocker, blocker ? homes.at(blocker->stored).first : nullptr,
                               *groups.back().tasks.front())
                     : "fusion is off at -O0";
      groups.push_back({{}, reason});
    }
    groups[index].tasks.push_back(&task);
    if (task.isHome)
      homes[task.value] = {&task, index};
  }
  return groups;
}

} // namespace evoc::transforms
