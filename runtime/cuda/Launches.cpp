// Chooses the kernels, grids and arguments for each step, and chains them in a graph.
#include "runtime/cuda/Launches.h"

#include <algorithm>
#include <span>

namespace evoc::cuda {
namespace {

std::vector<void *> pointersToArguments(Launch &launch) {
  std::vector<void *> pointers;
  pointers.reserve(launch.arguments.size());
  for (std::vector<std::byte> &argument : launch.arguments)
    pointers.push_back(argument.data());
  return pointers;
}

Expected<void> addChain(const Driver &driver, CUgraph graph, std::vector<Launch> &launches) {
  CUgraphNode previous = nullptr;
  for (Launch &launch : launches) {
    std::vector<void *> arguments = pointersToArguments(launch);
    CUDA_KERNEL_NODE_PARAMS_v2 parameters{};
    parameters.func = launch.function;
    parameters.gridDimX = launch.blocks;
    parameters.blockDimX = launch.threadsPerBlock;
    parameters.gridDimY = parameters.gridDimZ = parameters.blockDimY = parameters.blockDimZ = 1;
    // The driver copies the arguments during the call.
    parameters.kernelParams = arguments.data();

    CUgraphNode node = nullptr;
    EVOC_TRY(driver.graphAddKernelNode(&node, graph, previous ? &previous : nullptr,
                                       previous ? 1 : 0, &parameters));
    previous = node;
  }
  return {};
}

} // namespace

Expected<void> Kernels::load(Device &device, const Plan &loaded) {
  plan = &loaded;
  EVOC_TRY(loadGenerated(device));
  EVOC_TRY(loadLibrary(device));
  if (plan->program.loopLines.empty())
    return {};
  CUmodule module = nullptr;
  EVOC_TRY(device.loadModule(module, std::string(embedded::abandonPtx())));
  return device.driver().moduleGetFunction(&markWhole, module, "markWhole");
}

Expected<void> Kernels::loadGenerated(Device &device) {
  for (const auto &[name, entry] : plan->cudaCode->entries)
    generated[name] = nullptr;
  for (const CudaCode::Join &join : plan->cudaCode->joins)
    generated[join.name] = nullptr;
  CUmodule module = nullptr;
  if (!generated.empty())
    EVOC_TRY(device.loadModule(module, plan->cudaCode->ptx));
  for (auto &[name, function] : generated) {
    EVOC_TRY(device.driver().moduleGetFunction(&function, module, name.c_str()));
    int ownBytes = 0;
    EVOC_TRY(device.driver().functionGetAttribute(&ownBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                                                  function));
    mostStackBytes = std::max(mostStackBytes, ownBytes);
  }
  return {};
}

Expected<void> Kernels::loadLibrary(Device &device) {
  std::map<std::string_view, std::set<std::string>> entriesOfPtx;
  for (const std::vector<Step> *steps : {&plan->initialSteps, &plan->generationSteps}) {
    for (const Step &step : *steps) {
      if (const auto *call = std::get_if<LibraryStep>(&step)) {
        LibraryCode code = libraryCodeOf(*findLibraryKernel(call->kernel, call->parameters));
        entriesOfPtx[code.ptx].merge(code.entries);
      }
    }
  }
  for (const auto &[ptx, entries] : entriesOfPtx) {
    CUmodule module = nullptr;
    EVOC_TRY(device.loadModule(module, std::string(ptx)));
    for (const std::string &entry : entries)
      EVOC_TRY(device.driver().moduleGetFunction(&library[entry], module, entry.c_str()));
  }
  return {};
}

void Kernels::appendLaunches(std::vector<Launch> &launches, bool isInitial, size_t firstStep,
                             size_t endStep, const Frame &frame) const {
  const std::vector<CudaCode::Join> &joins = plan->cudaCode->joins;
  for (size_t next = firstStep; next < endStep;) {
    const auto join = std::ranges::find(joins, next, &CudaCode::Join::firstStep);
    if (!isInitial && join != joins.end() && join->endStep <= endStep) {
      launches.push_back(launchOf(*join, frame));
      next = join->endStep;
      continue;
    }
    const Step &step = (isInitial ? plan->initialSteps : plan->generationSteps)[next++];
    if (const auto *kernel = std::get_if<KernelStep>(&step))
      appendStep(launches, *kernel, frame);
    else
      appendStep(launches, std::get<LibraryStep>(step), frame);
  }
}

Launch Kernels::launchOf(const CudaCode::Join &join, const Frame &frame) const {
  Launch launch = makeLaunch(generated.at(join.name), join.blocks, join.threadsPerBlock, frame);
  auto pass = [&](const std::vector<Binding> &buffers) {
    for (const Binding &buffer : buffers)
      addArguments(launch.arguments, frame.addressOf(buffer));
  };
  for (size_t index = join.firstStep; index < join.endStep; ++index) {
    const Step &step = plan->generationSteps[index];
    if (const auto *call = std::get_if<LibraryStep>(&step)) {
      pass(call->inputs);
      pass(call->outputs);
    } else {
      pass(std::get<KernelStep>(step).arguments);
    }
  }
  return launch;
}

Launch Kernels::wholeMark(const Frame &frame, CUdeviceptr wholeGenerations) const {
  return makeLaunch(markWhole, 1, 1, frame, wholeGenerations);
}

void Kernels::appendStep(std::vector<Launch> &launches, const KernelStep &step,
                         const Frame &frame) const {
  int32_t first = 0;
  do {
    const int32_t end = first + std::min(step.rowsAtATime(), step.rows - first);
    launches.push_back(launchOf(step, frame, std::exchange(first, end), end));
  } while (first < step.rows);
}

Launch Kernels::launchOf(const KernelStep &step, const Frame &frame, int32_t firstRow,
                         int32_t endRow) const {
  const CudaCode::Entry &entry = plan->cudaCode->entries.at(step.name);
  Launch launch = makeLaunch(generated.at(step.name), entry.blocks, entry.threadsPerBlock, frame);
  if (entry.takesBases)
    addArguments(launch.arguments, frame.arena, frame.trackSlot);
  else
    for (const Binding &argument : step.arguments)
      addArguments(launch.arguments, frame.addressOf(argument) - firstRow * argument.rowBytes);
  if (entry.rowsPerBlock > 0) {
    launch.blocks = divideRoundingUp(endRow - firstRow, entry.rowsPerBlock);
    addArguments(launch.arguments, firstRow, endRow);
  }
  return launch;
}

void Kernels::appendStep(std::vector<Launch> &launches, const LibraryStep &step,
                         const Frame &frame) const {
  DeviceBuffers buffers{.scratch = frame.addressOf(step.scratch)};
  for (const Binding &input : step.inputs)
    buffers.inputs.push_back({frame.addressOf(input), input.bytes});
  for (const Binding &output : step.outputs)
    buffers.outputs.push_back({frame.addressOf(output), output.bytes});
  for (LibraryLaunch &each :
       libraryLaunchesOf(*findLibraryKernel(step.kernel, step.parameters), buffers)) {
    launches.push_back(
        makeLaunch(library.at(each.entry), each.blocks, each.threadsPerBlock, frame));
    std::ranges::move(each.arguments, std::back_inserter(launches.back().arguments));
  }
}

Expected<void> launchNow(const Driver &driver, Launch launch, CUstream stream) {
  return driver.launchKernel(launch.function, launch.blocks, 1, 1, launch.threadsPerBlock, 1, 1, 0,
                             stream, pointersToArguments(launch).data(), nullptr);
}

Expected<void> buildGraph(CUgraphExec &executable, Device &device, std::vector<Launch> launches) {
  CUgraph graph = nullptr;
  EVOC_TRY(device.driver().graphCreate(&graph, 0));
  Expected<void> built = addChain(device.driver(), graph, launches);
  if (built)
    built = device.instantiate(executable, graph);
  Expected<void> destroyed = device.driver().graphDestroy(graph);
  return built ? destroyed : built;
}

} // namespace evoc::cuda
