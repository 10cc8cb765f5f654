// Turns the steps of a plan into kernel launches, and launches into a CUDA graph.
#ifndef EVOC_RUNTIME_CUDA_LAUNCHES_H
#define EVOC_RUNTIME_CUDA_LAUNCHES_H

#include "runtime/Plan.h"
#include "runtime/cuda/Device.h"

#include <span>

namespace evoc::embedded {
std::string_view abandonPtx();
std::string_view frontsPtx();
std::string_view instrumentsPtx();
std::string_view topkPtx();
} // namespace evoc::embedded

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

template <class Value> void addArgument(Launch &launch, const Value &value) {
  auto bytes = std::as_bytes(std::span(&value, 1));
  launch.arguments.emplace_back(bytes.begin(), bytes.end());
}

/// Every kernel's first two arguments say which generation it is in.
template <class... Values>
Launch makeLaunch(CUfunction function, uint32_t blocks, uint32_t threadsPerBlock,
                  const Frame &frame, const Values &...values) {
  Launch launch{function, blocks, threadsPerBlock};
  addArgument(launch, frame.control);
  addArgument(launch, frame.generationOffset);
  (addArgument(launch, values), ...);
  return launch;
}

/// The kernels that a plan needs, loaded on a device.
class Kernels {
public:
  /// The plan must be valid, and have CUDA code.
  Expected<void> load(Device &device, const Plan &plan);
  /// `steps` has no jumps and no external calls: the host takes those, between graphs. Steps share
  /// a launch only if they are given together.
  void appendLaunches(std::vector<Launch> &launches, std::span<const Step> steps,
                      const Frame &frame) const;
  /// For the rows [firstRow, endRow): all of them, or a range if the kernel takes one.
  Launch launchOf(const KernelStep &step, const Frame &frame, int32_t firstRow,
                  int32_t endRow) const;
  /// The most that a thread of a generated kernel needs.
  uint64_t stackBytes() const { return mostStackBytes; }
  /// The kernel of Abandon.cu. Only for a program with loops.
  Launch wholeMark(const Frame &frame, CUdeviceptr wholeGenerations) const;

private:
  struct Generated {
    CUfunction function = nullptr;
    CudaCode::Entry entry;
  };

  static Launch launchOf(const Generated &join, std::span<const Step> steps, const Frame &frame);
  Expected<void> loadGenerated(Device &device, const CudaCode &code);
  Expected<void> loadTopK(Device &device);
  Expected<void> loadFronts(Device &device);
  void appendStep(std::vector<Launch> &launches, const KernelStep &step, const Frame &frame) const;
  void appendStep(std::vector<Launch> &launches, const TopKStep &step, const Frame &frame) const;
  void appendStep(std::vector<Launch> &launches, const FrontsStep &step, const Frame &frame) const;

  std::map<std::string, Generated> generated;
  /// Those that stand for several steps.
  std::vector<Generated> joined;
  CUfunction topkRank = nullptr, topkSortTiles = nullptr, topkMerge = nullptr;
  CUfunction frontsGather = nullptr, frontsSettle = nullptr, frontsFinish = nullptr;
  CUfunction markWhole = nullptr;
  int mostStackBytes = 0;
};

Expected<void> launchNow(const Driver &driver, Launch launch, CUstream stream);

/// Makes a graph in which each launch waits for the one before. The device owns it.
Expected<void> buildGraph(CUgraphExec &executable, Device &device, std::vector<Launch> launches);

} // namespace evoc::cuda

#endif
