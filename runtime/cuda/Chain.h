// Launches, and the CUDA graphs that hold them.
#ifndef EVOC_RUNTIME_CUDA_CHAIN_H
#define EVOC_RUNTIME_CUDA_CHAIN_H

#include "runtime/cuda/CudaLibrary.h"
#include "runtime/cuda/Device.h"

#include <functional>

namespace evoc::cuda {

struct Launch {
  CUfunction function = nullptr;
  uint32_t blocks = 1, threadsPerBlock = 1;
  Arguments arguments;
  /// Besides what the kernel declares.
  uint32_t sharedBytes = 0;
};

Expected<void> launchNow(const Driver &driver, Launch launch, CUstream stream);

/// Adds nodes to a graph, each of which waits for the one before.
class Chain {
public:
  using Body = std::function<Expected<void>(Chain &)>;

  /// Makes a graph of what `body` adds. The device owns it.
  static Expected<void> build(CUgraphExec &executable, Device &device, const Body &body);

  Expected<void> add(Launch launch);
  /// A loop or a branch. `decide` gives the launch that says whether its body is to run.
  Expected<void> addRepeat(bool isLoop,
                           const std::function<Launch(CUgraphConditionalHandle)> &decide,
                           const Body &body);

private:
  Chain(Device &device, CUgraph graph) : device(device), graph(graph) {}

  Device &device;
  CUgraph graph;
  CUgraphNode last = nullptr;
};

} // namespace evoc::cuda

#endif
