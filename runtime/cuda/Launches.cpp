// Chooses the kernels, grids and arguments for each step, and chains them in a graph.
#include "runtime/cuda/Launches.h"

#include "runtime/PlanValidation.h"
#include "runtime/cuda/FrontsArguments.h"
#include "runtime/cuda/TopKArguments.h"

#include <algorithm>
#include <span>

namespace evoc::cuda {
namespace {

static_assert(topk::maxSegments == TopKStep::maxSegments);

uint32_t divideRoundingUp(uint64_t dividend, uint64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

topk::Query makeQuery(const TopKStep &step, const Frame &frame) {
  topk::Query query{};
  for (size_t segment = 0; segment < topk::maxSegments; ++segment) {
    query.firstIndex[segment] = query.count;
    if (segment < step.segments.size()) {
      query.segmentAddress[segment] = frame.addressOf(step.segments[segment]);
      query.count += step.segments[segment].bytes / sizeInBytes(step.scoreType);
    }
  }
  query.k = step.k;
  query.isFloat = step.scoreType == ElementType::F32;
  query.largest = step.largest;
  return query;
}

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

Expected<void> Kernels::load(Device &device, const Plan &plan) {
  EVOC_TRY(loadGenerated(device, *plan.cudaCode));
  for (const std::vector<Step> *steps : {&plan.initialSteps, &plan.generationSteps}) {
    for (const Step &step : *steps) {
      if (std::holds_alternative<TopKStep>(step))
        EVOC_TRY(loadTopK(device));
      else if (std::holds_alternative<FrontsStep>(step))
        EVOC_TRY(loadFronts(device));
    }
  }
  if (plan.program.loopLines.empty())
    return {};
  CUmodule module = nullptr;
  EVOC_TRY(device.loadModule(module, std::string(embedded::abandonPtx())));
  return device.driver().moduleGetFunction(&markWhole, module, "markWhole");
}

Expected<void> Kernels::loadGenerated(Device &device, const CudaCode &code) {
  if (code.entries.empty())
    return {};
  CUmodule module = nullptr;
  EVOC_TRY(device.loadModule(module, code.ptx));
  for (const auto &[name, entry] : code.entries) {
    Generated kernel{.entry = entry};
    EVOC_TRY(device.driver().moduleGetFunction(&kernel.function, module, name.c_str()));
    int ownBytes = 0;
    EVOC_TRY(device.driver().functionGetAttribute(&ownBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                                                  kernel.function));
    mostStackBytes = std::max(mostStackBytes, ownBytes);
    if (!entry.steps.empty())
      joined.push_back(kernel);
    generated[name] = std::move(kernel);
  }
  return {};
}

Expected<void> Kernels::loadTopK(Device &device) {
  if (topkRank)
    return {};
  CUmodule module = nullptr;
  EVOC_TRY(device.loadModule(module, std::string(embedded::topkPtx())));
  EVOC_TRY(device.driver().moduleGetFunction(&topkRank, module, "topkRank"));
  EVOC_TRY(device.driver().moduleGetFunction(&topkSortTiles, module, "topkSortTiles"));
  return device.driver().moduleGetFunction(&topkMerge, module, "topkMerge");
}

Expected<void> Kernels::loadFronts(Device &device) {
  if (frontsGather)
    return {};
  CUmodule module = nullptr;
  EVOC_TRY(device.loadModule(module, std::string(embedded::frontsPtx())));
  EVOC_TRY(device.driver().moduleGetFunction(&frontsGather, module, "frontsGather"));
  EVOC_TRY(device.driver().moduleGetFunction(&frontsSettle, module, "frontsSettle"));
  return device.driver().moduleGetFunction(&frontsFinish, module, "frontsFinish");
}

void Kernels::appendLaunches(std::vector<Launch> &launches, std::span<const Step> steps,
                             const Frame &frame) const {
  while (!steps.empty()) {
    auto join = std::ranges::find_if(
        joined, [&](const Generated &kernel) { return joinsFirstOf(kernel.entry, steps); });
    const size_t taken = join == joined.end() ? 1 : join->entry.steps.size();
    if (join != joined.end())
      launches.push_back(launchOf(*join, steps.first(taken), frame));
    else if (const auto *kernel = std::get_if<KernelStep>(&steps.front()))
      appendStep(launches, *kernel, frame);
    else if (const auto *ranking = std::get_if<FrontsStep>(&steps.front()))
      appendStep(launches, *ranking, frame);
    else
      appendStep(launches, std::get<TopKStep>(steps.front()), frame);
    steps = steps.subspan(taken);
  }
}

Launch Kernels::launchOf(const Generated &join, std::span<const Step> steps, const Frame &frame) {
  Launch launch = makeLaunch(join.function, join.entry.blocks, join.entry.threadsPerBlock, frame);
  for (const Step &step : steps) {
    const auto *topk = std::get_if<TopKStep>(&step);
    for (const Binding &buffer : topk ? topk->segments : std::get<KernelStep>(step).arguments)
      addArgument(launch, frame.addressOf(buffer));
    if (topk)
      addArgument(launch, frame.addressOf(topk->result));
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
  const auto &[function, entry] = generated.at(step.name);
  Launch launch = makeLaunch(function, entry.blocks, entry.threadsPerBlock, frame);
  if (entry.takesBases) {
    addArgument(launch, frame.arena);
    addArgument(launch, frame.trackSlot);
  } else {
    for (const Binding &argument : step.arguments)
      addArgument(launch, frame.addressOf(argument) - firstRow * argument.rowBytes);
  }
  if (entry.rowsPerBlock > 0) {
    launch.blocks = divideRoundingUp(endRow - firstRow, entry.rowsPerBlock);
    addArgument(launch, firstRow);
    addArgument(launch, endRow);
  }
  return launch;
}

void Kernels::appendStep(std::vector<Launch> &launches, const TopKStep &step,
                         const Frame &frame) const {
  const topk::Query query = makeQuery(step, frame);
  const CUdeviceptr result = frame.addressOf(step.result);
  if (query.count <= topk::maxScoresToRank) {
    launches.push_back(makeLaunch(topkRank, divideRoundingUp(query.count, topk::rankTileKeys),
                                  topk::rankThreads, frame, query, result));
    return;
  }

  // The merges go back and forth between the two halves of the scratch.
  CUdeviceptr runs = frame.addressOf(step.scratch);
  CUdeviceptr mergedRuns = runs + sizeof(uint64_t) * query.count;
  launches.push_back(makeLaunch(topkSortTiles, divideRoundingUp(query.count, topk::sortTileKeys),
                                topk::sortThreads, frame, query, runs));
  for (uint64_t span = topk::sortTileKeys; span < query.count; span *= topk::mergeFanIn) {
    const bool isLast = span * topk::mergeFanIn >= query.count;
    const uint64_t keys = divideRoundingUp(query.count, span) * std::min<uint64_t>(query.k, span);
    launches.push_back(makeLaunch(topkMerge, divideRoundingUp(keys, topk::mergeThreads),
                                  topk::mergeThreads, frame, query.count, query.k,
                                  static_cast<uint32_t>(span), runs, mergedRuns,
                                  isLast ? result : CUdeviceptr{0}));
    std::swap(runs, mergedRuns);
  }
}

void Kernels::appendStep(std::vector<Launch> &launches, const FrontsStep &step,
                         const Frame &frame) const {
  using fronts::tilePoints;
  const fronts::Sizes sizes{static_cast<uint32_t>(step.points),
                            static_cast<uint32_t>(step.objectives),
                            static_cast<uint32_t>(step.enough)};
  const CUdeviceptr order = frame.addressOf(step.order), sorted = frame.addressOf(step.scratch);
  const uint32_t tiles = divideRoundingUp(sizes.points, tilePoints);
  launches.push_back(makeLaunch(frontsGather, tiles, tilePoints, frame, sizes,
                                frame.addressOf(step.keys), order, sorted));
  for (uint32_t tile = 0; tile < tiles; ++tile)
    launches.push_back(
        makeLaunch(frontsSettle, tiles - tile, tilePoints, frame, sizes, tile, sorted));
  launches.push_back(makeLaunch(frontsFinish, 1, tilePoints, frame, sizes, order, sorted,
                                frame.addressOf(step.result)));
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
