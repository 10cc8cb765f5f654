// Which tasks need run only on the rows that an evo.materialize names as live.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_LIVEROWS_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_LIVEROWS_H

#include "compiler/transforms/fusion/Tasks.h"

namespace evoc::transforms {

/// For a branch in a map's body that each row takes by its own element of a vector, as for an
/// objective's `active`: that vector. Otherwise null.
mlir::Value flagsOfBranch(mlir::Operation *op);

/// Whether all the map's checks stand in such branches, on `flags`, which may be null.
bool checksOnlyWhere(mlir::Operation *map, mlir::Value flags);

/// Sets Task::live. The tasks of one mask follow each other, and can share a kernel. Outside them,
/// only what those ops give is ever read.
void markLiveRows(TaskGraph &graph);

} // namespace evoc::transforms

#endif
