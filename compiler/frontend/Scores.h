// Follows what objectives return to the states and tracks that keep it.
#ifndef EVOC_COMPILER_FRONTEND_SCORES_H
#define EVOC_COMPILER_FRONTEND_SCORES_H

#include "dialects/evo/EvoOps.h"
#include "runtime/plan/Program.h"

namespace evoc::frontend {

/// Sets `holdsScores` where the way leads only through ops that move or pick elements. A mean does
/// not count, since one NaN spoils it.
void markScoreHolders(evo::ProgramOp program, ProgramInfo &info);

} // namespace evoc::frontend

#endif
