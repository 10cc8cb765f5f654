// Chooses the kernels, grids and arguments for each step.
#include "runtime/cuda/Launches.h"

#include "runtime/cuda/Stretches.h"

#include <algorithm>

namespace evoc::cuda {
namespace {

/// Empty for the estimated one.
std::string wayOf(const Schedule &schedule, const std::string &step) {
  const auto found = schedule.find(step);
  return found == schedule.end() ? "" : found->second;
}

const CudaCode::Variant *variantOf(const CudaCode &code, const Schedule &schedule,
                                   const KernelStep &step) {
  const std::string way = wayOf(schedule, step.name);
  const auto found = std::ranges::find_if(code.variants, [&](const CudaCode::Variant &variant) {
    return variant.kernel == step.name && variant.entry.way == way;
  });
  return found == code.variants.end() ? nullptr : &*found;
}

LibraryKernel kernelOf(const LibraryStep &step) {
  return *findLibraryKernel(step.kernel, step.parameters);
}

} // namespace

Expected<void> Kernels::load(std::string_view ptx, const std::string &entry) {
  if (functions.contains(entry))
    return {};
  CUmodule &module = modules[ptx.data()];
  if (!module)
    EVOC_TRY(device.loadModule(module, std::string(ptx)));
  CUfunction function = nullptr;
  int ownBytes = 0;
  EVOC_TRY(device.driver().moduleGetFunction(&function, module, entry.c_str()));
  EVOC_TRY(device.driver().functionGetAttribute(&ownBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                                                function));
  mostStackBytes = std::max(mostStackBytes, ownBytes);
  functions[entry] = function;
  return {};
}

Expected<void> Kernels::loadWholeRun() {
  const std::array entries{CudaCode::WholeRun::initialEntry, CudaCode::WholeRun::laterEntry};
  if (functions.contains(entries.back()))
    return {};
  const Expected<int> limit =
      device.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  EVOC_TRY(limit);
  int mostOwnBytes = 0;
  for (const char *entry : entries) {
    int ownBytes = 0;
    EVOC_TRY(load(plan.cudaCode->wholeRun->ptx, entry));
    EVOC_TRY(device.driver().functionGetAttribute(&ownBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                                  functions.at(entry)));
    mostOwnBytes = std::max(mostOwnBytes, ownBytes);
  }
  if (std::cmp_greater(plan.arenaStrideBytes() + mostOwnBytes, *limit))
    return {};
  for (const char *entry : entries)
    EVOC_TRY(device.driver().functionSetAttribute(functions.at(entry),
                                                  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                  static_cast<int>(plan.arenaStrideBytes())));
  wholeRunSharedBytes = plan.arenaStrideBytes();
  return {};
}

Expected<void> Kernels::loadStep(const Step &step, const Schedule &wanted) {
  const CudaCode &code = *plan.cudaCode;
  if (const auto *kernel = std::get_if<KernelStep>(&step)) {
    const CudaCode::Variant *variant = variantOf(code, wanted, *kernel);
    return variant ? load(code.variantsPtx, variant->name()) : load(code.ptx, kernel->name);
  }
  if (const auto *call = std::get_if<LibraryStep>(&step))
    for (const LibraryLaunch &each : libraryLaunchesOf(kernelOf(*call), wayOf(wanted, call->name)))
      EVOC_TRY(load(each.ptx, each.entry));
  return std::holds_alternative<JumpStep>(step) ? load(embedded::steeringPtx(), "decide")
                                                : Expected<void>();
}

Expected<void> Kernels::use(const Schedule &wanted) {
  if (wanted == schedule)
    return {};
  if (runsInOneBlock(wanted)) {
    EVOC_TRY(loadWholeRun());
  } else {
    for (const std::vector<Step> *steps : {&plan.initialSteps, &plan.generationSteps})
      for (const Step &step : *steps)
        EVOC_TRY(loadStep(step, wanted));
    for (const CudaCode::Join &join : plan.cudaCode->joins)
      EVOC_TRY(load(plan.cudaCode->ptx, join.name));
    if (!plan.program.loopLines.empty() || plan.program.evaluationsOffsetBytes)
      EVOC_TRY(load(embedded::steeringPtx(), "endGeneration"));
  }
  schedule = wanted;
  return {};
}

uint64_t Kernels::workspaceBytes() const {
  uint64_t bytes = 0;
  for (const std::vector<Step> *steps : {&plan.initialSteps, &plan.generationSteps})
    for (const Step &step : *steps)
      if (const auto *call = std::get_if<LibraryStep>(&step))
        bytes = std::max(bytes, workspaceBytesOf(kernelOf(*call)));
  return bytes;
}

/// A join has only the estimated way of each of its steps.
const CudaCode::Join *Kernels::joinAt(std::span<const Step> steps, size_t first, size_t end) const {
  const std::vector<CudaCode::Join> &joins = plan.cudaCode->joins;
  const auto join = std::ranges::find(joins, first, &CudaCode::Join::firstStep);
  if (steps.data() != plan.generationSteps.data() || join == joins.end() || join->endStep > end ||
      schedule.at(launchesChoice) != "joined")
    return nullptr;
  auto hasOtherWay = [&](const Step &step) {
    const auto *kernel = std::get_if<KernelStep>(&step);
    return schedule.contains(kernel ? kernel->name : std::get<LibraryStep>(step).name);
  };
  return std::ranges::any_of(steps.subspan(first, join->endStep - first), hasOtherWay) ? nullptr
                                                                                       : &*join;
}

Expected<void> Kernels::addSteps(Chain &chain, std::span<const Step> steps, size_t first,
                                 size_t end, const Frame &frame, const AfterStep &afterStep) const {
  for (size_t next = first; next < end;) {
    if (const std::optional<Repeat> repeat = deviceRepeatAt(steps, next)) {
      auto decide = [&](CUgraphConditionalHandle node) {
        return makeLaunch(functions.at("decide"), 1, 1, frame, frame.addressOf(repeat->condition),
                          node);
      };
      if (repeat->first < repeat->end)
        EVOC_TRY(chain.addRepeat(repeat->isLoop(), decide, [&](Chain &body) {
          return addSteps(body, steps, repeat->first, repeat->bodyEnd, frame, afterStep);
        }));
      next = repeat->end;
    } else if (const CudaCode::Join *join = afterStep ? nullptr : joinAt(steps, next, end)) {
      EVOC_TRY(chain.add(launchOf(*join, frame)));
      next = join->endStep;
    } else {
      EVOC_TRY(addStep(chain, steps[next], frame));
      if (afterStep)
        EVOC_TRY(chain.add(afterStep(next)));
      ++next;
    }
  }
  return {};
}

Launch Kernels::launchOf(const CudaCode::Join &join, const Frame &frame) const {
  Launch launch = makeLaunch(functions.at(join.name), join.blocks, join.threadsPerBlock, frame);
  auto pass = [&](const std::vector<Binding> &buffers) {
    for (const Binding &buffer : buffers)
      addArguments(launch.arguments, frame.addressOf(buffer));
  };
  for (size_t index = join.firstStep; index < join.endStep; ++index) {
    const Step &step = plan.generationSteps[index];
    if (const auto *call = std::get_if<LibraryStep>(&step)) {
      pass(call->inputs);
      pass(call->outputs);
    } else {
      pass(std::get<KernelStep>(step).arguments);
    }
  }
  return launch;
}

Launch Kernels::launchOf(const WholeRuns &runs, bool isInitial) const {
  Launch launch = makeLaunch(
      functions.at(isInitial ? CudaCode::WholeRun::initialEntry : CudaCode::WholeRun::laterEntry),
      runs.count, plan.cudaCode->wholeRun->threadsPerBlock, runs.frame, runs.frame.arena,
      runs.frame.trackSlot, runs.signal, runs.generations, runs.slotBytes,
      uint32_t{wholeRunSharedBytes > 0});
  launch.sharedBytes = wholeRunSharedBytes;
  return launch;
}

Launch Kernels::endOfGeneration(const Frame &frame) const {
  const std::optional<uint64_t> &offset = plan.program.evaluationsOffsetBytes;
  return makeLaunch(functions.at("endGeneration"), 1, 1, frame,
                    CUdeviceptr{offset ? frame.trackSlot + *offset : 0});
}

Launch Kernels::launchOf(const KernelStep &step, const Frame &frame, int32_t firstRow,
                         int32_t endRow) const {
  const CudaCode::Variant *variant = variantOf(*plan.cudaCode, schedule, step);
  const CudaCode::Entry &entry = variant ? variant->entry : plan.cudaCode->entries.at(step.name);
  Launch launch = makeLaunch(functions.at(variant ? variant->name() : step.name), entry.blocks,
                             entry.threadsPerBlock, frame);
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

Expected<void> Kernels::addStep(Chain &chain, const Step &step, const Frame &frame) const {
  if (const auto *kernel = std::get_if<KernelStep>(&step)) {
    int32_t first = 0;
    do {
      const int32_t end = first + std::min(kernel->rowsAtATime(), kernel->rows - first);
      EVOC_TRY(chain.add(launchOf(*kernel, frame, std::exchange(first, end), end)));
    } while (first < kernel->rows);
    return {};
  }
  const auto &call = std::get<LibraryStep>(step);
  DeviceBuffers buffers{.scratch = frame.addressOf(call.scratch), .workspace = workspace};
  for (const Binding &input : call.inputs)
    buffers.inputs.push_back({frame.addressOf(input), input.bytes});
  for (const Binding &output : call.outputs)
    buffers.outputs.push_back({frame.addressOf(output), output.bytes});
  for (LibraryLaunch &each :
       libraryLaunchesOf(kernelOf(call), wayOf(schedule, call.name), buffers)) {
    Launch launch = makeLaunch(functions.at(each.entry), each.blocks, each.threadsPerBlock, frame);
    std::ranges::move(each.arguments, std::back_inserter(launch.arguments));
    EVOC_TRY(chain.add(std::move(launch)));
  }
  return {};
}

} // namespace evoc::cuda
