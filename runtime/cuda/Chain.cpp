#include "runtime/cuda/Chain.h"

#include <cstring>

namespace evoc::cuda {

/// The driver copies the arguments during its call.
static std::vector<void *> pointersToArguments(Launch &launch) {
  std::vector<void *> pointers;
  pointers.reserve(launch.arguments.size());
  for (std::vector<std::byte> &argument : launch.arguments)
    pointers.push_back(argument.data());
  return pointers;
}

Expected<void> launchNow(const Driver &driver, Launch launch, CUstream stream) {
  return driver.launchKernel(launch.function, launch.blocks, 1, 1, launch.threadsPerBlock, 1, 1,
                             launch.sharedBytes, stream, pointersToArguments(launch).data(),
                             nullptr);
}

Expected<void> Chain::build(CUgraphExec &executable, Device &device, const Body &body) {
  CUgraph graph = nullptr;
  EVOC_TRY(device.createGraph(graph));
  Chain chain(device, graph);
  EVOC_TRY(body(chain));
  return device.instantiate(executable, graph);
}

Expected<void> Chain::add(Launch launch) {
  std::vector<void *> arguments = pointersToArguments(launch);
  CUDA_KERNEL_NODE_PARAMS_v2 parameters{};
  parameters.func = launch.function;
  parameters.gridDimX = launch.blocks;
  parameters.blockDimX = launch.threadsPerBlock;
  parameters.gridDimY = parameters.gridDimZ = parameters.blockDimY = parameters.blockDimZ = 1;
  parameters.sharedMemBytes = launch.sharedBytes;
  parameters.kernelParams = arguments.data();
  CUgraphNode before = last;
  return device.driver().graphAddKernelNode(&last, graph, before ? &before : nullptr,
                                            before ? 1 : 0, &parameters);
}

Expected<void> Chain::addRepeat(bool isLoop,
                                const std::function<Launch(CUgraphConditionalHandle)> &decide,
                                const Body &body) {
  CUgraphConditionalHandle condition = 0;
  EVOC_TRY(device.createCondition(condition, graph));
  EVOC_TRY(add(decide(condition)));
  // The driver wants every byte that it does not use to be 0.
  CUgraphNodeParams parameters;
  std::memset(&parameters, 0, sizeof parameters);
  parameters.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  parameters.conditional.handle = condition;
  parameters.conditional.type = isLoop ? CU_GRAPH_COND_TYPE_WHILE : CU_GRAPH_COND_TYPE_IF;
  parameters.conditional.size = 1;
  parameters.conditional.ctx = device.primaryContext();
  CUgraphNode before = last;
  EVOC_TRY(device.driver().graphAddNode(&last, graph, &before, nullptr, 1, &parameters));
  Chain inner(device, parameters.conditional.phGraph_out[0]);
  EVOC_TRY(body(inner));
  return isLoop ? inner.add(decide(condition)) : Expected<void>();
}

} // namespace evoc::cuda
