#include "runtime/cuda/Tuner.h"

#include "runtime/cuda/ScheduleCache.h"
#include "runtime/cuda/Stretches.h"

namespace evoc::cuda {

Expected<void> Tuner::create(Device &device, CUstream work, const Plan &tuned,
                             const CudaOptions &options) {
  gpu = &device;
  plan = &tuned;
  workStream = work;
  isFixed = !options.schedule.empty();
  const std::vector<Choice> choices = choicesOf(tuned);
  const bool hasRivals =
      std::ranges::any_of(choices, [](const Choice &choice) { return choice.triedWays > 1; });
  // With a step of the host's, the time is mostly that of the user's code.
  measures =
      !isFixed && options.measures && hasRivals && countHostSteps(tuned.generationSteps) == 0;
  usesCache = !isFixed && options.usesCache && hasRivals;
  Expected<Schedule> first = parseSchedule(choices, options.schedule);
  EVOC_TRY(first);
  if (usesCache) {
    const Measured measured = readMeasured(tuned)[device.name()];
    if (Expected<Schedule> stored = parseSchedule(choices, measured.schedule)) {
      first = stored;
      storedWays = measured.triedWays;
    }
  }
  mayUseBlock = runsInOneBlock(*first) || (measures && tuned.cudaCode->wholeRun);
  search.emplace(choices, *first, storedWays);
  if (!measures)
    return {};
  EVOC_TRY(device.createEvent(began, /*isTimed=*/true));
  return device.createEvent(ended, /*isTimed=*/true);
}

ScheduleChoice Tuner::choice() const {
  return {formatSchedule(best()), isFixed ? "given" : storedWays > 0 ? "measured" : "estimated"};
}

ScheduleSearch::Turn Tuner::beginTurn(uint32_t generations, bool isFree) {
  ScheduleSearch::Turn turn =
      measures && isFree ? search->next(generations) : ScheduleSearch::Turn{best(), generations};
  isTimed = turn.isTimed;
  hasLaunched = false;
  isSteady = true;
  return turn;
}

Expected<void> Tuner::noteLaunch() {
  if (std::exchange(hasLaunched, true) || !isTimed)
    return {};
  return gpu->driver().eventRecord(began, workStream);
}

Expected<void> Tuner::endTurn(bool isWhole) {
  if (std::exchange(isTimed, false) && isWhole) {
    float milliseconds = 0;
    EVOC_TRY(gpu->driver().eventRecord(ended, workStream));
    EVOC_TRY(gpu->driver().eventSynchronize(ended));
    EVOC_TRY(gpu->driver().eventElapsedTime(&milliseconds, began, ended));
    search->note(milliseconds / 1000, isSteady);
  }
  store();
  return {};
}

void Tuner::rejectTurn() {
  isTimed = false;
  search->rejectRival();
}

void Tuner::store() {
  if (std::exchange(storedWays, search->triedWays()) < search->triedWays() && usesCache)
    storeMeasured(*plan, gpu->name(), {formatSchedule(best()), storedWays});
}

} // namespace evoc::cuda
