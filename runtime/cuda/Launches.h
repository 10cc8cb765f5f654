// Turns the steps of a plan into kernel launches, and launches into a CUDA graph.
#ifndef EVOC_RUNTIME_CUDA_LAUNCHES_H
#define EVOC_RUNTIME_CUDA_LAUNCHES_H

#include "runtime/Plan.h"
#include "runtime/cuda/Device.h"

namespace evoc::cuda {

/// Where one generation of a graph finds its buffers.
struct Frame {
  CUdeviceptr control = 0, arena = 0, trackSlot = 0;
  /// The generation's number modulo 2, and its distance from Control::baseGeneration.
  uint32_t parity = 0, generationOffset = 0;

  CUdeviceptr addressOf(const Binding &binding) const {
    return (binding.space == Binding::Space::Arena ? arena : trackSlot) +
           binding.offsetBytes[parity];
  }
};

struct Launch {
  CUfunction function = nullptr;
  uint32_t blocks = 1, threadsPerBlock = 1;
  /// The bytes of each argument.
  std::vector<std::vector<std::byte>> arguments;
};

/// The kernels that a plan needs, loaded on a device.
class Kernels {
public:
  /// The plan must be valid, and have CUDA code.
  Expected<void> load(Device &device, const Plan &plan);
  void appendLaunches(std::vector<Launch> &launches, const std::vector<Step> &steps,
                      const Frame &frame) const;

private:
  Expected<void> loadStep(Device &device, const CudaCode &code, const KernelStep &step);
  Expected<void> loadStep(Device &device, const CudaCode &code, const TopKStep &step);
  Expected<void> loadStep(Device &, const CudaCode &, const JumpStep &) {
    return runFailure("jumps do not run on a GPU yet");
  }
  void appendStep(std::vector<Launch> &, const JumpStep &, const Frame &) const {}
  void appendStep(std::vector<Launch> &launches, const KernelStep &step, const Frame &frame) const;
  void appendStep(std::vector<Launch> &launches, const TopKStep &step, const Frame &frame) const;

  CUmodule generatedModule = nullptr;
  /// By name, without arguments.
  std::map<std::string, Launch> generated;
  CUfunction topkRank = nullptr, topkSortTiles = nullptr, topkMerge = nullptr;
};

/// Makes a graph in which each launch waits for the one before. The device owns it.
Expected<void> buildGraph(CUgraphExec &executable, Device &device, std::vector<Launch> launches);

} // namespace evoc::cuda

#endif
