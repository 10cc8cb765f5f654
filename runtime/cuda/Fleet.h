// Launches for many runs at once, a block to each. Every run has a lane, whose thread asks for some
// generations and sleeps; another thread makes one launch of all that has been asked. The host has
// a copy of each arena, so that a lane's thread seldom calls the driver.
#ifndef EVOC_RUNTIME_CUDA_FLEET_H
#define EVOC_RUNTIME_CUDA_FLEET_H

#include "runtime/cuda/AbandonSignal.h"
#include "runtime/cuda/Launches.h"

#include <condition_variable>
#include <deque>
#include <semaphore>
#include <thread>

namespace evoc::cuda {

class Fleet {
public:
  Fleet(std::shared_ptr<const Plan> plan, std::unique_ptr<Device> gpu)
      : plan(std::move(plan)), gpu(std::move(gpu)), kernels(*this->gpu, *this->plan) {}

  /// Makes as many lanes as fill the GPU and fit, up to `wanted`. There may be none.
  Expected<void> prepare(size_t wanted);
  size_t laneCount() const { return lanes.size(); }
  uint32_t slotsPerLane() const { return slotCount; }

  // These are for the lane's own thread.

  /// The host's copy, brought up to date.
  Expected<std::span<const std::byte>> readArena(size_t lane);
  /// The next launch takes that copy as it then is, so read it first unless the run begins anew.
  void writeArena(size_t lane, uint64_t offsetBytes, std::span<const std::byte> bytes);
  std::span<const std::byte> slotOf(size_t lane, uint32_t slot) const;

  /// Runs the generations from the base to the halt, or as many as fit in a turn, and gives the
  /// Control that they left.
  Expected<Control> perform(size_t lane, const Control &job);
  /// No launch waits for one more lane.
  void retireLane();

  const std::shared_ptr<const Plan> plan;
  const std::unique_ptr<Device> gpu;
  AbandonSignal abandonSignal;

private:
  struct Lane {
    Expected<Control> control;
    std::binary_semaphore isDone{0};
    /// Which of the two copies of its arena is the newer, if either is.
    bool isNewerOnHost = true, isNewerOnDevice = false;
  };
  /// Memory with an equal part for each lane, on both sides.
  struct Mirrored {
    CUdeviceptr onDevice = 0;
    std::byte *onHost = nullptr;
    uint64_t laneBytes = 0;
  };

  Expected<void> allocate(Mirrored &memory, uint64_t laneBytes);
  void dispatch(const std::stop_token &stop);
  Expected<void> launch(const std::vector<size_t> &taken);
  Expected<void> copy(const Mirrored &memory, const std::vector<size_t> &taken, bool isToDevice);

  Kernels kernels;
  CUstream stream = nullptr, readStream = nullptr;
  CUdeviceptr signal = 0;
  Mirrored controls, arenas, slots;
  uint32_t slotCount = 1;
  std::deque<Lane> lanes;

  std::mutex mutex;
  std::condition_variable_any changed;
  std::vector<size_t> waiting;
  size_t activeLanes = 0;
  std::jthread dispatcher;
};

} // namespace evoc::cuda

#endif
