// Turns the steps of a plan into kernel launches, and launches into a CUDA graph.
#ifndef EVOC_RUNTIME_CUDA_LAUNCHES_H
#define EVOC_RUNTIME_CUDA_LAUNCHES_H

#include "runtime/cuda/CudaLibrary.h"
#include "runtime/cuda/Device.h"
#include "runtime/plan/Plan.h"

#include <span>

namespace evoc::embedded {
std::string_view abandonPtx();
std::string_view instrumentsPtx();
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
  Arguments arguments;
};

/// Every kernel's first two arguments say which generation it is in.
template <class... Values>
Launch makeLaunch(CUfunction function, uint32_t blocks, uint32_t threadsPerBlock,
                  const Frame &frame, const Values &...values) {
  Launch launch{function, blocks, threadsPerBlock};
  addArguments(launch.arguments, frame.control, frame.generationOffset, values...);
  return launch;
}

/// The kernels that a plan needs, loaded on a device.
class Kernels {
public:
  /// The plan must be valid, have CUDA code, and outlive this.
  Expected<void> load(Device &device, const Plan &plan);
  /// For the steps [firstStep, endStep) of generation 0 or of a later one, which have no jumps and
  /// no external calls: the host takes those, between graphs. Steps share a launch only if they are
  /// given together.
  void appendLaunches(std::vector<Launch> &launches, bool isInitial, size_t firstStep,
                      size_t endStep, const Frame &frame) const;
  /// For the rows [firstRow, endRow): all of them, or a range if the kernel takes one.
  Launch launchOf(const KernelStep &step, const Frame &frame, int32_t firstRow,
                  int32_t endRow) const;
  /// The most that a thread of a generated kernel needs.
  uint64_t stackBytes() const { return mostStackBytes; }
  /// The kernel of Abandon.cu. Only for a program with loops.
  Launch wholeMark(const Frame &frame, CUdeviceptr wholeGenerations) const;

private:
  Expected<void> loadGenerated(Device &device);
  Expected<void> loadLibrary(Device &device);
  Launch launchOf(const CudaCode::Join &join, const Frame &frame) const;
  void appendStep(std::vector<Launch> &launches, const KernelStep &step, const Frame &frame) const;
  void appendStep(std::vector<Launch> &launches, const LibraryStep &step, const Frame &frame) const;

  const Plan *plan = nullptr;
  /// By the names of their entries.
  std::map<std::string, CUfunction> generated, library;
  CUfunction markWhole = nullptr;
  int mostStackBytes = 0;
};

Expected<void> launchNow(const Driver &driver, Launch launch, CUstream stream);

/// Makes a graph in which each launch waits for the one before. The device owns it.
Expected<void> buildGraph(CUgraphExec &executable, Device &device, std::vector<Launch> launches);

} // namespace evoc::cuda

#endif
