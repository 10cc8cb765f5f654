// Runs a ScheduleSearch on a GPU: it reads the GPU's clock, and keeps the findings in the cache.
#ifndef EVOC_RUNTIME_CUDA_TUNER_H
#define EVOC_RUNTIME_CUDA_TUNER_H

#include "runtime/cuda/CudaExecutor.h"
#include "runtime/cuda/Device.h"
#include "runtime/cuda/ScheduleSearch.h"

#include <chrono>

namespace evoc::cuda {

/// Its functions belong inside Device::withContext.
class Tuner {
public:
  /// The plan must outlive it.
  Expected<void> create(Device &device, CUstream work, const Plan &tuned,
                        const CudaOptions &options);

  const Schedule &best() const { return search->best(); }
  /// The same in --cuda-schedule's words, and where it comes from.
  ScheduleChoice choice() const;
  /// Whether `best` may become a schedule that runs in one block.
  bool mayRunInOneBlock() const { return mayUseBlock; }

  /// Of at most so many generations, which `endTurn` must follow. Unless it `isFree`, the time
  /// would say nothing of the schedule.
  ScheduleSearch::Turn beginTurn(uint32_t generations, bool isFree);
  /// Call it just before each launch.
  Expected<void> noteLaunch();
  /// A turn that is not whole ended early.
  Expected<void> endTurn(bool isWhole);
  void rejectTurn();

  /// For work on the host that a schedule needs once.
  template <class Work> Expected<void> prepare(Work work) {
    const auto began = std::chrono::steady_clock::now();
    Expected<void> outcome = work();
    search->lose(std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
    isSteady &= !hasLaunched;
    return outcome;
  }

private:
  void store();

  Device *gpu = nullptr;
  const Plan *plan = nullptr;
  CUstream workStream = nullptr;
  CUevent began = nullptr, ended = nullptr;
  std::optional<ScheduleSearch> search;
  size_t storedWays = 0;
  bool isFixed = false, measures = false, usesCache = false, mayUseBlock = false;
  bool isTimed = false, hasLaunched = false, isSteady = true;
};

} // namespace evoc::cuda

#endif
