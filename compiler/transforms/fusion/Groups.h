// The second step of fusion: which tasks share a kernel, and why the others cannot.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_GROUPS_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_GROUPS_H

#include "compiler/transforms/fusion/Tasks.h"

namespace evoc::transforms {

/// A kernel's tasks in order, or one topk.
struct Group {
  llvm::SmallVector<const Task *> tasks;
  /// Why it is not part of the group before, in the user's terms. Empty for the first.
  std::string reason;
};

/// The groups of one phase, in the order in which they run.
std::vector<Group> groupTasks(llvm::ArrayRef<Task> tasks, bool inLoop, bool fusing);

/// What the user calls the task's value, or else where it was written.
std::string nameOf(const Task &task);

} // namespace evoc::transforms

#endif
