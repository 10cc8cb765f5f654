// Turns the steps of a plan into kernel launches, under a schedule.
#ifndef EVOC_RUNTIME_CUDA_LAUNCHES_H
#define EVOC_RUNTIME_CUDA_LAUNCHES_H

#include "runtime/cuda/Chain.h"
#include "runtime/cuda/Schedule.h"

#include <span>

namespace evoc::embedded {
std::string_view instrumentsPtx();
std::string_view steeringPtx();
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

/// Every kernel's first two arguments say which generation it is in.
template <class... Values>
Launch makeLaunch(CUfunction function, uint32_t blocks, uint32_t threadsPerBlock,
                  const Frame &frame, const Values &...values) {
  Launch launch{function, blocks, threadsPerBlock};
  addArguments(launch.arguments, frame.control, frame.generationOffset, values...);
  return launch;
}

/// What the blocks of CudaCode::WholeRun work on. The frame is that of the first.
struct WholeRuns {
  Frame frame;
  CUdeviceptr signal = 0;
  uint32_t count = 1, generations = 1, slotBytes = 0;
};

/// The kernels of a plan on a device. Each module is loaded when a schedule first needs it.
class Kernels {
public:
  /// Called after each step of a profile, with its index.
  using AfterStep = std::function<Launch(size_t)>;

  /// The plan must be valid and have CUDA code. Both must outlive this.
  Kernels(Device &device, const Plan &plan) : device(device), plan(plan) {}

  /// What the launches below follow from now on. After an error they follow the one before.
  Expected<void> use(const Schedule &wanted);
  /// Of the library's kernels, under any schedule.
  uint64_t workspaceBytes() const;
  void setWorkspace(CUdeviceptr address) { workspace = address; }
  /// The most that a thread of a loaded kernel needs.
  uint64_t stackBytes() const { return mostStackBytes; }

  /// For the steps [first, end) of a phase, none of which the host takes. With `afterStep`, each
  /// step has launches of its own.
  Expected<void> addSteps(Chain &chain, std::span<const Step> steps, size_t first, size_t end,
                          const Frame &frame, const AfterStep &afterStep = {}) const;
  /// For the rows [firstRow, endRow): all of them, or a range if the kernel takes one.
  Launch launchOf(const KernelStep &step, const Frame &frame, int32_t firstRow,
                  int32_t endRow) const;
  /// Only under a schedule that runs in one block.
  Launch launchOf(const WholeRuns &runs, bool isInitial) const;
  /// Only for a program with loops, or whose count of evaluations varies.
  Launch endOfGeneration(const Frame &frame) const;

private:
  Expected<void> load(std::string_view ptx, const std::string &entry);
  Expected<void> loadWholeRun();
  Expected<void> loadStep(const Step &step, const Schedule &wanted);
  const CudaCode::Join *joinAt(std::span<const Step> steps, size_t first, size_t end) const;
  Launch launchOf(const CudaCode::Join &join, const Frame &frame) const;
  Expected<void> addStep(Chain &chain, const Step &step, const Frame &frame) const;

  Device &device;
  const Plan &plan;
  Schedule schedule;
  /// By the starts of their texts, and by the names of their entries.
  std::map<const char *, CUmodule> modules;
  std::map<std::string, CUfunction> functions;
  CUdeviceptr workspace = 0;
  int mostStackBytes = 0;
  /// The arena's, if it fits in a block's shared memory; and otherwise 0.
  uint32_t wholeRunSharedBytes = 0;
};

} // namespace evoc::cuda

#endif
