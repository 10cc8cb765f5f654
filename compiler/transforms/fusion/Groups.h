// The second step of fusion: which tasks share a kernel, and why the others cannot.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_GROUPS_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_GROUPS_H

#include "compiler/transforms/fusion/Tasks.h"

namespace evoc::transforms {

/// A kernel's tasks in order; or one topk; or one loop whose body is steps of its own.
struct Group {
  llvm::SmallVector<Task *> tasks;
  /// Of a kernel, and otherwise 0. With one row, its tasks sweep over all their axes.
  int64_t rows = 0;
  /// Why it is not part of the group before, in the user's terms. Empty for the first.
  std::string reason;
  /// Of a loop.
  std::vector<Group> body;
  /// That of each of its tasks.
  Slot *live = nullptr;
};

/// In the order in which they run.
std::vector<Group> groupTasks(llvm::ArrayRef<Task *> tasks, bool fusing);

/// What the user calls the value, or else where it was written.
std::string nameOf(const Slot &slot);
std::string nameOf(const Task &task);

} // namespace evoc::transforms

#endif
