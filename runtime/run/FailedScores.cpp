#include "runtime/run/FailedScores.h"

#include <algorithm>
#include <cmath>

namespace evoc {

static bool isFloat(ElementType type) {
  return type != ElementType::I32 && type != ElementType::I64 && type != ElementType::Bool;
}

Expected<Scores> judgeScores(Executor &executor, std::span<const Tensor> tracks) {
  const ProgramInfo &program = executor.program();
  const bool areHeld = std::ranges::any_of(program.tracks, &TrackInfo::holdsScores) ||
                       std::ranges::any_of(program.states, &StateInfo::holdsScores);
  bool hasNan = false;
  auto hasFinite = [&](const Tensor &scores) {
    for (int64_t i = 0, count = scores.type.elementCount(); i < count; ++i) {
      if (std::isfinite(scores.numberAt(i)))
        return true;
      hasNan |= std::isnan(scores.numberAt(i));
    }
    return false;
  };
  for (size_t i = 0; i < tracks.size(); ++i)
    if ((areHeld ? program.tracks[i].holdsScores : isFloat(tracks[i].type.element)) &&
        hasFinite(tracks[i]))
      return Scores::SomeAreFinite;
  for (size_t i = 0; i < program.states.size(); ++i) {
    if (!program.states[i].holdsScores)
      continue;
    Expected<Tensor> state = executor.readState(i);
    EVOC_TRY(state);
    if (hasFinite(*state))
      return Scores::SomeAreFinite;
  }
  if (hasNan)
    return Scores::AllAreNan;
  return areHeld ? Scores::AllAreInfinite : Scores::SomeAreFinite;
}

} // namespace evoc
