// How long work takes when several workers share it.
#ifndef EVOC_COMPILER_COSTS_SHARINGCOSTS_H
#define EVOC_COMPILER_COSTS_SHARINGCOSTS_H

#include "dialects/evo/EvoOps.h"

namespace evoc::costs {

/// Whether the map would be done much sooner with all workers on each row than with one.
bool gainsByOpening(evo::MapOp map);

} // namespace evoc::costs

#endif
