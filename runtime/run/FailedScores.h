// Notices a run in which no evaluation succeeds.
#ifndef EVOC_RUNTIME_RUN_FAILEDSCORES_H
#define EVOC_RUNTIME_RUN_FAILEDSCORES_H

#include "runtime/executor/Executor.h"

namespace evoc {

enum class Scores { SomeAreFinite, AllAreNan, AllAreInfinite };

/// Looks at the scores that the tracks and the states hold. NaN beside infinities counts as NaN. If
/// nothing holds scores, the tracks of a float type stand in for them.
Expected<Scores> judgeScores(Executor &executor, std::span<const Tensor> tracks);

} // namespace evoc

#endif
