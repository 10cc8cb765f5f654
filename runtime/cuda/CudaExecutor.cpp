// Runs generations in batches. A batch is one CUDA graph, and the next is queued before the host
// looks at the last, so the GPU never waits for the host.
#include "runtime/cuda/CudaExecutor.h"

#include "runtime/PlanValidation.h"
#include "runtime/cuda/Launches.h"
#include "runtime/cuda/TrackRing.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>

namespace evoc::cuda {
namespace {

/// Longer graphs spread the cost of a launch thinner, but take longer to build and to run out
/// after a halt.
constexpr uint64_t maxGenerationsPerGraph = 64;
constexpr uint64_t maxStepsPerGraph = 1024;

struct Batch {
  uint32_t firstGeneration = 0;
  /// A power of two, which keeps the number of distinct graphs small.
  uint32_t generations = 0;
  /// The half of the track ring that it writes.
  uint32_t half = 0;
};

/// All that fixes the kernels and pointers of a batch's graph.
struct GraphKey {
  bool isInitial;
  uint32_t parity, generations, half;
  auto operator<=>(const GraphKey &) const = default;
};

class CudaExecutor final : public Executor {
public:
  CudaExecutor(std::shared_ptr<const Plan> plan, std::unique_ptr<Device> gpu)
      : plan(std::move(plan)), gpu(std::move(gpu)) {}

  Expected<void> prepare();

  const ProgramInfo &program() const override { return plan->program; }
  std::string_view target() const override { return "cuda"; }
  std::string device() const override { return gpu->name(); }

  Expected<Progress> start(uint64_t seed, std::span<const Tensor> params,
                           const TrackSink &sink) override;
  Expected<Progress> advance(uint32_t generations, const TrackSink &sink) override;
  Expected<Tensor> readState(size_t index) override;

private:
  Expected<void> upload(CUdeviceptr address, std::span<const std::byte> bytes);
  Expected<Progress> run(uint32_t firstGeneration, uint32_t generations, const TrackSink &sink);
  Expected<void> queue(const Batch &batch);
  Expected<Progress> drain(const Batch &batch, const TrackSink &sink);
  std::vector<Launch> launchesOf(const GraphKey &key) const;

  std::shared_ptr<const Plan> plan;
  std::unique_ptr<Device> gpu;
  CUstream workStream = nullptr;
  CUdeviceptr arena = 0, control = 0;
  Kernels kernels;
  TrackRing ring;
  std::map<GraphKey, CUgraphExec> graphs;
  /// Empty before `start`, and after a failure, which leaves the arena in no known state.
  std::optional<Progress> progress;
};

Expected<void> CudaExecutor::prepare() {
  return gpu->withContext([&]() -> Expected<void> {
    EVOC_TRY(gpu->createStream(workStream));
    EVOC_TRY(gpu->allocate(arena, plan->arenaBytes, "the program's arrays"));
    EVOC_TRY(gpu->allocate(control, sizeof(Control), "the run's counters"));
    const uint64_t steps = std::max<uint64_t>(plan->generationSteps.size(), 1);
    EVOC_TRY(
        ring.create(*gpu, workStream, program().trackSlotBytes,
                    std::clamp<uint64_t>(maxStepsPerGraph / steps, 1, maxGenerationsPerGraph)));
    for (const ConstantData &constant : plan->constants)
      EVOC_TRY(upload(arena + constant.offsetBytes, constant.data));
    return kernels.load(*gpu, *plan);
  });
}

Expected<void> CudaExecutor::upload(CUdeviceptr address, std::span<const std::byte> bytes) {
  if (bytes.empty())
    return {};
  EVOC_TRY(gpu->driver().copyToDeviceAsync(address, bytes.data(), bytes.size(), workStream));
  return gpu->driver().streamSynchronize(workStream);
}

Expected<Progress> CudaExecutor::start(uint64_t seed, std::span<const Tensor> params,
                                       const TrackSink &sink) {
  EVOC_TRY(validateParams(program(), params));
  progress.reset();
  EVOC_TRY(gpu->withContext([&]() -> Expected<void> {
    // A run that halted or failed may have left a batch queued.
    EVOC_TRY(gpu->waitForStreams());
    for (size_t i = 0; i < params.size(); ++i)
      for (uint64_t offsetBytes : plan->params[i].offsetBytes)
        EVOC_TRY(upload(arena + offsetBytes, params[i].data));
    const Control initial{.seed = seed};
    return upload(control, std::as_bytes(std::span(&initial, 1)));
  }));
  return run(0, 1, sink);
}

Expected<Progress> CudaExecutor::advance(uint32_t generations, const TrackSink &sink) {
  if (!progress)
    return runFailure("the run has not been started");
  generations = std::min(generations, std::numeric_limits<uint32_t>::max() - progress->generation);
  if (progress->haltedBy || generations == 0)
    return *progress;
  return run(progress->generation + 1, generations, sink);
}

Expected<Progress> CudaExecutor::run(uint32_t firstGeneration, uint32_t generations,
                                     const TrackSink &sink) {
  progress.reset();
  uint32_t queuedGenerations = 0;
  auto batchAfterQueued = [&](uint32_t half) {
    const uint32_t count =
        std::bit_floor(std::min(generations - queuedGenerations, ring.slotsPerHalf()));
    const Batch batch{firstGeneration + queuedGenerations, count, half};
    queuedGenerations += count;
    return batch;
  };

  Batch current = batchAfterQueued(0);
  EVOC_TRY(queue(current));
  while (true) {
    // The other half is free: the batch that last wrote it has been drained.
    const Batch next = batchAfterQueued(1 - current.half);
    const bool hasNext = next.generations > 0;
    if (hasNext)
      EVOC_TRY(queue(next));
    Expected<Progress> reached = drain(current, sink);
    EVOC_TRY(reached);
    if (reached->haltedBy || !hasNext) {
      progress = *reached;
      return reached;
    }
    current = next;
  }
}

Expected<void> CudaExecutor::queue(const Batch &batch) {
  return gpu->withContext([&]() -> Expected<void> {
    const GraphKey key{batch.firstGeneration == 0, batch.firstGeneration % 2, batch.generations,
                       batch.half};
    if (!graphs.contains(key)) {
      CUgraphExec built = nullptr;
      EVOC_TRY(buildGraph(built, *gpu, launchesOf(key)));
      graphs[key] = built;
    }
    EVOC_TRY(gpu->driver().fillWordsAsync(control + offsetof(Control, baseGeneration),
                                          batch.firstGeneration, 1, workStream));
    EVOC_TRY(gpu->driver().graphLaunch(graphs[key], workStream));
    return ring.send(batch.half, batch.generations, control + offsetof(Control, halt));
  });
}

std::vector<Launch> CudaExecutor::launchesOf(const GraphKey &key) const {
  std::vector<Launch> launches;
  for (uint32_t offset = 0; offset < key.generations; ++offset)
    kernels.appendLaunches(launches, key.isInitial ? plan->initialSteps : plan->generationSteps,
                           Frame{control, arena, ring.slotAddress(key.half, offset),
                                 (key.parity + offset) % 2, offset});
  return launches;
}

Expected<Progress> CudaExecutor::drain(const Batch &batch, const TrackSink &sink) {
  EVOC_TRY(gpu->withContext([&] { return ring.receive(batch.half); }));

  Progress reached{batch.firstGeneration + batch.generations - 1};
  uint32_t completed = batch.generations;
  if (const uint64_t halt = ring.receivedHalt(batch.half); halt != Control::running) {
    reached = {static_cast<uint32_t>(halt >> 32), static_cast<uint32_t>(halt)};
    const uint32_t slot = reached.generation - batch.firstGeneration;
    if (slot >= batch.generations || *reached.haltedBy >= program().checks.size())
      return runFailure("the GPU reported check {} in generation {}, which cannot have happened",
                        *reached.haltedBy, reached.generation);
    completed = slot + (program().checks[*reached.haltedBy].isStop ? 1 : 0);
  }

  // Outside `withContext`, because a sink may use CUDA itself.
  for (uint32_t slot = 0; sink && slot < completed; ++slot)
    sink(batch.firstGeneration + slot, ring.receivedSlot(batch.half, slot));
  return reached;
}

Expected<Tensor> CudaExecutor::readState(size_t index) {
  if (!progress)
    return runFailure("the run has not been started");
  if (index >= plan->states.size())
    return runFailure("the program has no state number {}", index);
  const TensorType &type = program().states[index].type;
  Tensor state{type};
  try {
    state.data.resize(type.bytes());
  } catch (const std::bad_alloc &) {
    return runFailure("the host has no memory for the state '{}'", program().states[index].name);
  }
  if (state.data.empty())
    return state;

  const CUdeviceptr address = arena + plan->states[index].offsetBytes[progress->generation % 2];
  EVOC_TRY(gpu->withContext([&]() -> Expected<void> {
    EVOC_TRY(
        gpu->driver().copyToHostAsync(state.data.data(), address, state.data.size(), workStream));
    return gpu->driver().streamSynchronize(workStream);
  }));
  return state;
}

} // namespace
} // namespace evoc::cuda

namespace evoc {

Expected<std::string> findCudaDevice() {
  return cuda::findCard().map([](const cuda::Card &card) { return card.name; });
}

Expected<std::unique_ptr<Executor>> createCudaExecutor(std::shared_ptr<const Plan> plan) {
  EVOC_TRY(validatePlan(*plan));
  if (!plan->cudaCode)
    return badInput("the program was compiled without GPU code: compile it again for CUDA");
  Expected<std::unique_ptr<cuda::Device>> gpu = cuda::Device::open();
  EVOC_TRY(gpu);
  auto executor = std::make_unique<cuda::CudaExecutor>(std::move(plan), std::move(*gpu));
  EVOC_TRY(executor->prepare());
  return executor;
}

} // namespace evoc
