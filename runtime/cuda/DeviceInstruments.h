// Hashes states and times kernels on the GPU, within the graphs, so that the host need not wait.
#ifndef EVOC_RUNTIME_CUDA_DEVICEINSTRUMENTS_H
#define EVOC_RUNTIME_CUDA_DEVICEINSTRUMENTS_H

#include "runtime/cuda/Launches.h"
#include "runtime/executor/KernelTimes.h"

namespace evoc::cuda {

class DeviceInstruments {
public:
  /// Loads the kernels when they are first wanted, and clears the times.
  Expected<void> prepare(Device &gpu, CUstream work, const Plan &plan, Instruments wanted);

  /// Adds each state's hash to its word after the frame's tracks, which must start as 0.
  Launch hashing(const Frame &frame) const;
  /// Adds the time since the last such launch to `step`, if one is given.
  Launch clockReading(const Frame &frame, std::optional<size_t> step) const;

  CUdeviceptr talliesAddress() const { return tallies; }

private:
  Expected<void> load(Device &gpu, CUstream work, const Plan &plan);

  CUfunction hashStates = nullptr, readClock = nullptr;
  CUdeviceptr pieces = 0, tallies = 0, lastReading = 0;
  uint32_t pieceCount = 0;
  uint64_t trackSlotBytes = 0;
};

} // namespace evoc::cuda

#endif
