// The third step of fusion: lets a scatter or a loop work in the memory of the value that it starts
// from, and a loop's body in that of the value that it carries.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_SHARING_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_SHARING_H

#include "compiler/transforms/fusion/Groups.h"

namespace evoc::transforms {

/// Joins slots, and marks the copies that this makes needless. Guarantees that memory is taken over
/// only once nothing will read what it held.
void shareSlots(llvm::ArrayRef<Group> phase, const TaskGraph &graph);

} // namespace evoc::transforms

#endif
