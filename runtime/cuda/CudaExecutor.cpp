// Runs generations in batches. A batch is one CUDA graph, or one launch of a block that is the
// whole run, and the next is queued before the host looks at the last, so the GPU never waits for
// the host. External calls and exchanges are the exception: with those, a generation runs alone, as
// one graph for each stretch between them.
#include "runtime/cuda/CudaExecutor.h"

#include "runtime/cuda/AbandonSignal.h"
#include "runtime/cuda/BatchEnd.h"
#include "runtime/cuda/DeviceInstruments.h"
#include "runtime/cuda/ExternPipeline.h"
#include "runtime/cuda/Stretches.h"
#include "runtime/cuda/TrackRing.h"
#include "runtime/cuda/TrackSlots.h"
#include "runtime/cuda/Tuner.h"
#include "runtime/executor/Cluster.h"
#include "runtime/plan/PlanValidation.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstddef>
#include <deque>
#include <limits>

namespace evoc::cuda {
namespace {

/// Longer graphs spread the cost of a launch thinner, but take longer to build and to run out
/// after a halt.
constexpr uint64_t maxGenerationsPerGraph = 64;
constexpr uint64_t maxLaunchesPerGraph = 1024;
constexpr uint64_t maxScannedPieceBytes = 16 << 20;

struct Batch {
  uint32_t firstGeneration = 0;
  /// For a graph a power of two, which keeps the number of distinct graphs small.
  uint32_t generations = 0;
  /// The half of the track ring that it writes.
  uint32_t half = 0;
  bool isHostDriven = false;
};

/// All that fixes the kernels and pointers of a graph.
struct GraphKey {
  bool isInitial;
  uint32_t parity, generations, half;
  /// The steps that it runs in each generation.
  size_t firstStep, endStep;
  bool hashesStates, timesKernels, endsGenerations;
  Schedule schedule;
  auto operator<=>(const GraphKey &) const = default;
};

class CudaExecutor final : public Executor {
public:
  CudaExecutor(std::shared_ptr<const Plan> plan, std::unique_ptr<Device> gpu)
      : plan(std::move(plan)), gpu(std::move(gpu)), kernels(*this->gpu, *this->plan) {}

  Expected<void> prepare(const CudaOptions &options);

  const ProgramInfo &program() const override { return plan->program; }
  std::string_view target() const override { return "cuda"; }
  std::string device() const override { return gpu->name(); }
  std::optional<ScheduleChoice> schedule() const override { return tuner.choice(); }

  void setInstruments(Instruments wanted) override { nextInstruments = wanted; }
  Expected<std::vector<KernelTime>> kernelTimes() override;

  Expected<Progress> start(uint64_t seed, std::span<const Tensor> params,
                           const TrackSink &sink) override;
  Expected<Progress> advance(uint32_t generations, const TrackSink &sink) override;
  bool canLimitEvaluations() const override {
    return plan->cudaCode->canPause && !isHostDriven(/*isInitial=*/false);
  }
  void limitEvaluations(uint64_t limit) override { wantedLimit = limit; }
  Expected<void> restore(const Snapshot &snapshot) override;
  Expected<Tensor> readState(size_t index) override;
  Expected<void> scanState(size_t index, const PieceSink &sink) override;
  void abandon() override { abandonSignal.raise(); }

private:
  const std::vector<Step> &stepsOf(bool isInitial) const {
    return isInitial ? plan->initialSteps : plan->generationSteps;
  }
  bool isHostDriven(bool isInitial) const { return hasHostSteps[isInitial]; }
  uint64_t hashBytes() const { return plan->states.size() * sizeof(uint64_t); }
  Expected<void> upload(CUdeviceptr address, std::span<const std::byte> bytes);
  Expected<void> download(std::span<std::byte> bytes, CUdeviceptr address);
  Expected<CUdeviceptr> locateState(size_t index) const;
  Expected<void> follow(Schedule wanted);
  Expected<void> setEvaluationLimit();
  Expected<void> clearHalt();
  Expected<Progress> run(uint32_t firstGeneration, uint32_t generations, const TrackSink &sink);
  Expected<void> queue(const Batch &batch);
  Expected<void> driveFromHost(GraphKey key, uint32_t generation);
  const KernelStep *feederOf(const GraphKey &key, size_t index) const;
  Expected<void> performOnHost(const GraphKey &key, size_t index, uint32_t generation);
  Expected<void> exchange(const ExchangeStep &step, const KernelStep *feeder, const Frame &frame);
  Expected<void> launch(const GraphKey &key);
  uint32_t wholeGenerationsOf(const Batch &batch) const;
  Expected<BatchEnd> drain(const Batch &batch, const TrackSink &sink);
  Frame frameOf(const GraphKey &key, uint32_t offset) const;
  Launch wholeRunOf(const GraphKey &key, uint32_t offset, uint32_t generations) const;
  Expected<void> addGeneration(Chain &chain, const GraphKey &key, uint32_t offset) const;

  std::shared_ptr<const Plan> plan;
  std::unique_ptr<Device> gpu;
  CUstream workStream = nullptr;
  CUdeviceptr arena = 0, control = 0;
  Kernels kernels;
  Tuner tuner;
  /// That of the present turn.
  Schedule followed;
  /// Of the later generations, and of generation 0.
  std::array<bool, 2> hasHostSteps{};
  uint32_t graphGenerations = 1;
  uint64_t wantedLimit = UINT64_MAX, evaluationLimit = UINT64_MAX;
  bool hasPaused = false;
  Instruments instruments, nextInstruments;
  DeviceInstruments deviceInstruments;
  TrackRing ring;
  AbandonSignal abandonSignal;
  ExternPipeline externPipeline;
  /// The times of the external calls and the exchanges, following the steps.
  std::vector<StepTally> hostTallies;
  uint64_t runSeed = 0;
  std::byte *pinnedCondition = nullptr;
  std::map<GraphKey, CUgraphExec> graphs;
  /// Empty before `start`, and after a failure, which leaves the arena in no known state.
  std::optional<Progress> progress;
};

Expected<void> CudaExecutor::prepare(const CudaOptions &options) {
  for (bool isInitial : {false, true})
    hasHostSteps[isInitial] = countHostSteps(stepsOf(isInitial)) > 0;
  graphGenerations =
      slotsThatFit(*plan, std::min(maxLaunchesPerGraph /
                                       std::max<size_t>(countLaunches(plan->generationSteps), 1),
                                   maxGenerationsPerGraph));
  return gpu->withContext([&]() -> Expected<void> {
    EVOC_TRY(gpu->createStream(workStream));
    EVOC_TRY(tuner.create(*gpu, workStream, *plan, options));
    EVOC_TRY(tuner.prepare([&] { return kernels.use(tuner.best()); }));
    EVOC_TRY(gpu->checkMemory(plan->arenaBytes + kernels.workspaceBytes() +
                                  TrackRing::halfCount * program().trackSlotBytes,
                              kernels.stackBytes(), plan->largestBuffers));
    const bool hasBlock = tuner.mayRunInOneBlock();
    EVOC_TRY(gpu->allocate(arena, hasBlock ? plan->arenaStrideBytes() : plan->arenaBytes,
                           "the program's arrays"));
    // A block copies the whole arena, and so also what nothing has written.
    if (hasBlock && plan->arenaBytes > 0)
      EVOC_TRY(gpu->driver().fillWordsAsync(arena, 0, plan->arenaStrideBytes() / sizeof(uint32_t),
                                            workStream));
    CUdeviceptr workspace = 0;
    if (kernels.workspaceBytes() > 0)
      EVOC_TRY(gpu->allocate(workspace, kernels.workspaceBytes(), "the sorts' counts"));
    kernels.setWorkspace(workspace);
    EVOC_TRY(abandonSignal.create(*gpu, control, !program().loopLines.empty()));
    EVOC_TRY(gpu->allocatePinned(pinnedCondition, 1));
    if (!program().externs.empty())
      EVOC_TRY(externPipeline.create(*gpu, kernels, workStream));
    EVOC_TRY(
        ring.create(*gpu, workStream, slotBytesOf(*plan),
                    hasBlock ? slotsThatFit(*plan, mostGenerationsPerLaunch) : graphGenerations));
    for (const ConstantData &constant : plan->constants)
      EVOC_TRY(upload(arena + constant.offsetBytes, constant.data));
    return {};
  });
}

Expected<void> CudaExecutor::upload(CUdeviceptr address, std::span<const std::byte> bytes) {
  if (bytes.empty())
    return {};
  EVOC_TRY(gpu->driver().copyToDeviceAsync(address, bytes.data(), bytes.size(), workStream));
  return gpu->driver().streamSynchronize(workStream);
}

Expected<void> CudaExecutor::download(std::span<std::byte> bytes, CUdeviceptr address) {
  if (bytes.empty())
    return {};
  EVOC_TRY(gpu->driver().copyToHostAsync(bytes.data(), address, bytes.size(), workStream));
  return gpu->driver().streamSynchronize(workStream);
}

Expected<Progress> CudaExecutor::start(uint64_t seed, std::span<const Tensor> params,
                                       const TrackSink &sink) {
  EVOC_TRY(validateParams(program(), params));
  EVOC_TRY(checkExternsAreBound());
  progress.reset();
  runSeed = seed;
  wantedLimit = evaluationLimit = UINT64_MAX;
  hostTallies.assign(plan->generationSteps.size(), {});
  EVOC_TRY(gpu->withContext([&]() -> Expected<void> {
    // A run that halted or failed may have left a batch queued.
    EVOC_TRY(gpu->waitForStreams());
    for (size_t i = 0; i < params.size(); ++i) {
      const auto [even, odd] = plan->params[i].offsetBytes;
      EVOC_TRY(upload(arena + even, params[i].data));
      if (odd != even)
        EVOC_TRY(upload(arena + odd, params[i].data));
    }
    instruments = nextInstruments;
    instruments.hashesStates &= !plan->states.empty();
    EVOC_TRY(deviceInstruments.prepare(*gpu, workStream, *plan, instruments));
    EVOC_TRY(follow(tuner.best()));
    const Control initial{.seed = seed};
    return abandonSignal.lower(
        [&] { return upload(control, std::as_bytes(std::span(&initial, 1))); });
  }));
  return run(0, 1, sink);
}

Expected<Progress> CudaExecutor::advance(uint32_t generations, const TrackSink &sink) {
  if (!progress)
    return abandonSignal.isRaised() ? abandoned() : runFailure("the run has not been started");
  generations = std::min(generations, std::numeric_limits<uint32_t>::max() - progress->generation);
  EVOC_TRY(setEvaluationLimit());
  const bool isFree = !instruments.hashesStates && !instruments.timesKernels;
  for (hasPaused = false; generations > 0 && !progress->haltedBy && !hasPaused;) {
    const ScheduleSearch::Turn turn = tuner.beginTurn(generations, isFree);
    if (Expected<void> ready = gpu->withContext([&] { return follow(turn.schedule); }); !ready) {
      if (turn.schedule == tuner.best())
        return tl::unexpected(ready.error());
      tuner.rejectTurn();
      continue;
    }
    const uint32_t last = progress->generation + turn.generations;
    EVOC_TRY(run(progress->generation + 1, turn.generations, sink));
    EVOC_TRY(gpu->withContext([&] { return tuner.endTurn(progress->generation == last); }));
    generations -= turn.generations;
  }
  return *progress;
}

Expected<void> CudaExecutor::follow(Schedule wanted) {
  // A profile gives each kernel a launch of its own.
  if (instruments.timesKernels)
    wanted[launchesChoice] = "apart";
  if (wanted == followed)
    return {};
  const uint64_t stackBytes = kernels.stackBytes();
  EVOC_TRY(tuner.prepare([&] { return kernels.use(wanted); }));
  followed = std::move(wanted);
  return kernels.stackBytes() > stackBytes
             ? gpu->checkMemory(0, kernels.stackBytes(), plan->largestBuffers)
             : Expected<void>();
}

Expected<void> CudaExecutor::setEvaluationLimit() {
  if (wantedLimit == evaluationLimit || !canLimitEvaluations())
    return {};
  evaluationLimit = wantedLimit;
  return gpu->withContext([&] {
    return upload(control + offsetof(Control, evaluationLimit),
                  std::as_bytes(std::span(&evaluationLimit, 1)));
  });
}

Expected<void> CudaExecutor::restore(const Snapshot &snapshot) {
  if (!progress)
    return runFailure("the run has not been started");
  EVOC_TRY(validateSnapshot(program(), snapshot));
  progress.reset();
  EVOC_TRY(gpu->withContext([&]() -> Expected<void> {
    EVOC_TRY(gpu->waitForStreams());
    const uint32_t parity = snapshot.generation % 2;
    for (size_t i = 0; i < snapshot.states.size(); ++i)
      EVOC_TRY(upload(arena + plan->states[i].offsetBytes[parity], snapshot.states[i].data));
    if (plan->evaluations)
      EVOC_TRY(upload(arena + plan->evaluations->offsetBytes[parity],
                      std::as_bytes(std::span(&snapshot.evaluations, 1))));
    return clearHalt();
  }));
  progress = Progress{snapshot.generation};
  return {};
}

Expected<std::vector<KernelTime>> CudaExecutor::kernelTimes() {
  std::vector<StepTally> tallies(instruments.timesKernels ? plan->generationSteps.size() : 0);
  EVOC_TRY(gpu->withContext([&] {
    return download(std::as_writable_bytes(std::span(tallies)), deviceInstruments.talliesAddress());
  }));
  for (size_t i = 0; i < tallies.size(); ++i)
    if (hostTallies[i].calls > 0)
      tallies[i] = hostTallies[i];
  return nameTallies(plan->generationSteps, tallies);
}

Expected<Progress> CudaExecutor::run(uint32_t firstGeneration, uint32_t generations,
                                     const TrackSink &sink) {
  progress.reset();
  const bool hasHost = isHostDriven(firstGeneration == 0);
  const bool isOneLaunch = runsInOneBlock(followed) && !instruments.hashesStates;
  // The host's steps of a generation begin only once the last is known not to have halted.
  const size_t mostQueued = hasHost ? 1 : TrackRing::halfCount;

  std::deque<Batch> queued;
  for (uint32_t left = generations, half = 0;;) {
    // The half is free: the batch that last wrote it has been drained.
    for (; left > 0 && queued.size() < mostQueued && !abandonSignal.isRaised(); half = 1 - half) {
      const uint32_t count = hasHost       ? 1
                             : isOneLaunch ? std::min(left, ring.slotsPerHalf())
                                           : std::bit_floor(std::min(left, graphGenerations));
      queued.push_back({firstGeneration + (generations - left), count, half, hasHost});
      left -= count;
      EVOC_TRY(queue(queued.back()));
    }
    if (queued.empty())
      return abandoned();
    const Expected<BatchEnd> end = drain(queued.front(), sink);
    EVOC_TRY(end);
    queued.pop_front();
    if (end->isCutShort)
      return abandoned();
    if (hasPaused = end->isPaused; hasPaused)
      EVOC_TRY(gpu->withContext([&] { return clearHalt(); }));
    if (end->reached.haltedBy || hasPaused || (left == 0 && queued.empty())) {
      progress = end->reached;
      return end->reached;
    }
  }
}

/// Once any batch that was queued behind the halt has passed.
Expected<void> CudaExecutor::clearHalt() {
  EVOC_TRY(gpu->waitForStreams());
  return upload(control + offsetof(Control, halt), std::as_bytes(std::span(&Control::running, 1)));
}

Expected<void> CudaExecutor::queue(const Batch &batch) {
  return gpu->withContext([&]() -> Expected<void> {
    const bool isInitial = batch.firstGeneration == 0;
    const GraphKey key{isInitial,
                       batch.firstGeneration % 2,
                       batch.generations,
                       batch.half,
                       0,
                       stepsOf(isInitial).size(),
                       instruments.hashesStates,
                       instruments.timesKernels && !isInitial,
                       !batch.isHostDriven &&
                           (!program().loopLines.empty() || evaluationLimit != UINT64_MAX),
                       followed};
    if (key.hashesStates)
      EVOC_TRY(ring.clear(batch.half, batch.generations));
    EVOC_TRY(gpu->driver().fillWordsAsync(control + offsetof(Control, baseGeneration),
                                          batch.firstGeneration, 1, workStream));
    EVOC_TRY(batch.isHostDriven ? driveFromHost(key, batch.firstGeneration) : launch(key));
    return ring.send(batch.half, batch.generations, control);
  });
}

Expected<void> CudaExecutor::driveFromHost(GraphKey key, uint32_t generation) {
  const std::vector<Step> &steps = stepsOf(key.isInitial);
  while (!abandonSignal.isRaised()) {
    const size_t next = nextHostStep(steps, key.firstStep);
    key.endStep = next - (feederOf(key, next) ? 1 : 0);
    if (key.firstStep < key.endStep || (key.hashesStates && key.endStep == steps.size()))
      EVOC_TRY(launch(key));
    if (key.endStep == steps.size())
      return {};
    if (!std::holds_alternative<JumpStep>(steps[next])) {
      EVOC_TRY(performOnHost(key, next, generation));
      key.firstStep = next + 1;
      continue;
    }
    const auto &jump = std::get<JumpStep>(steps[next]);
    EVOC_TRY(download({pinnedCondition, 1}, arena + jump.condition.offsetBytes[key.parity]));
    key.firstStep = (*pinnedCondition != std::byte{0}) == jump.when ? jump.target : next + 1;
  }
  return abandoned();
}

/// The kernel that runs as part of the step. For a profile it runs apart, where it can.
const KernelStep *CudaExecutor::feederOf(const GraphKey &key, size_t index) const {
  const std::vector<Step> &steps = stepsOf(key.isInitial);
  const Step *step = index < steps.size() ? &steps[index] : nullptr;
  const auto *call = std::get_if<ExternStep>(step);
  const auto *shared = std::get_if<ExchangeStep>(step);
  const bool isFed = (call && call->isFed && (call->x.rowBytes > 0 || !key.timesKernels)) ||
                     (shared && shared->isFed);
  return isFed ? &std::get<KernelStep>(steps[index - 1]) : nullptr;
}

Expected<void> CudaExecutor::exchange(const ExchangeStep &step, const KernelStep *feeder,
                                      const Frame &frame) {
  const auto [first, end] =
      cluster ? shareOf(*cluster, step.rows, step.rowGranule) : RowRange{0, step.rows};
  for (int64_t row = first; feeder && row < end; row += feeder->rowsAtATime())
    EVOC_TRY(
        launchNow(gpu->driver(),
                  kernels.launchOf(*feeder, frame, row, std::min(row + feeder->rowsAtATime(), end)),
                  workStream));
  const CUdeviceptr source = frame.addressOf(step.source), result = frame.addressOf(step.result);
  if (!cluster)
    return gpu->driver().copyOnDeviceAsync(result, source, step.source.bytes, workStream);

  const uint64_t rowBytes = step.source.bytes / step.rows;
  std::vector<std::byte> scores(step.source.bytes);
  const std::span own = std::span(scores).subspan(first * rowBytes, (end - first) * rowBytes);
  uint64_t halt = 0;
  const std::span haltBytes = std::as_writable_bytes(std::span(&halt, 1));
  EVOC_TRY(download(own, source + first * rowBytes));
  EVOC_TRY(download(haltBytes, control + offsetof(Control, halt)));
  if (abandonSignal.isRaised())
    return abandoned();
  EVOC_TRY(shareRows(*cluster, own, scores, halt));
  EVOC_TRY(upload(control + offsetof(Control, halt), haltBytes));
  return upload(result, scores);
}

Expected<void> CudaExecutor::performOnHost(const GraphKey &key, size_t index, uint32_t generation) {
  using Clock = std::chrono::steady_clock;
  const Step &step = stepsOf(key.isInitial)[index];
  const Frame frame = frameOf(key, 0);
  if (key.timesKernels)
    EVOC_TRY(gpu->driver().streamSynchronize(workStream));
  const Clock::time_point began = Clock::now();
  if (const auto *call = std::get_if<ExternStep>(&step)) {
    const ExternBatch batch{.number = call->number,
                            .seed = runSeed,
                            .generation = generation,
                            .isAbandoned = [this] { return abandonSignal.isRaised(); }};
    EVOC_TRY(externPipeline.run(
        {*call, program().externs[call->number], feederOf(key, index), frame, batch}, *externs));
  } else {
    EVOC_TRY(exchange(std::get<ExchangeStep>(step), feederOf(key, index), frame));
  }
  if (key.timesKernels) {
    ++hostTallies[index].calls;
    hostTallies[index].nanoseconds += std::chrono::nanoseconds(Clock::now() - began).count();
  }
  return {};
}

Expected<void> CudaExecutor::launch(const GraphKey &key) {
  if (runsInOneBlock(key.schedule) && !key.hashesStates) {
    EVOC_TRY(tuner.noteLaunch());
    return launchNow(gpu->driver(), wholeRunOf(key, 0, key.generations), workStream);
  }
  auto addAll = [&](Chain &chain) -> Expected<void> {
    for (uint32_t offset = 0; offset < key.generations; ++offset)
      EVOC_TRY(addGeneration(chain, key, offset));
    return {};
  };
  CUgraphExec &graph = graphs[key];
  if (!graph)
    EVOC_TRY(tuner.prepare([&] { return Chain::build(graph, *gpu, addAll); }));
  EVOC_TRY(tuner.noteLaunch());
  return gpu->driver().graphLaunch(graph, workStream);
}

Frame CudaExecutor::frameOf(const GraphKey &key, uint32_t offset) const {
  return {control, arena, ring.slotAddress(key.half, offset), (key.parity + offset) % 2, offset};
}

Launch CudaExecutor::wholeRunOf(const GraphKey &key, uint32_t offset, uint32_t generations) const {
  return kernels.launchOf(
      {frameOf(key, offset), control, 1, generations, static_cast<uint32_t>(slotBytesOf(*plan))},
      key.isInitial);
}

Expected<void> CudaExecutor::addGeneration(Chain &chain, const GraphKey &key,
                                           uint32_t offset) const {
  const std::span<const Step> steps = stepsOf(key.isInitial);
  const Frame frame = frameOf(key, offset);
  Kernels::AfterStep readClock;
  if (key.timesKernels) {
    readClock = [&](size_t step) { return deviceInstruments.clockReading(frame, step); };
    EVOC_TRY(chain.add(deviceInstruments.clockReading(frame, std::nullopt)));
  }
  const bool isInBlock = runsInOneBlock(key.schedule);
  EVOC_TRY(isInBlock
               ? chain.add(wholeRunOf(key, offset, 1))
               : kernels.addSteps(chain, steps, key.firstStep, key.endStep, frame, readClock));
  if (key.hashesStates && key.endStep == steps.size())
    EVOC_TRY(chain.add(deviceInstruments.hashing(frame)));
  return key.endsGenerations && !isInBlock ? chain.add(kernels.endOfGeneration(frame))
                                           : Expected<void>();
}

/// How many of a received batch's generations cannot have been cut short.
uint32_t CudaExecutor::wholeGenerationsOf(const Batch &batch) const {
  if (!abandonSignal.isRaised())
    return batch.generations;
  const bool isMarked = !program().loopLines.empty() && !batch.isHostDriven;
  return isMarked ? std::min(ring.receivedControl(batch.half).wholeGenerations, batch.generations)
                  : 0;
}

Expected<BatchEnd> CudaExecutor::drain(const Batch &batch, const TrackSink &sink) {
  EVOC_TRY(gpu->withContext([&] { return ring.receive(batch.half); }));
  Expected<BatchEnd> end =
      judgeBatch(program(), ring.receivedControl(batch.half).halt, batch.firstGeneration,
                 batch.generations, wholeGenerationsOf(batch));
  EVOC_TRY(end);
  const uint64_t slotBytes =
      program().trackSlotBytes + (instruments.hashesStates ? hashBytes() : 0);
  // Outside `withContext`, because a sink may use CUDA itself.
  end->deliver(program(), batch.firstGeneration, sink,
               [&](uint32_t slot) { return ring.receivedSlot(batch.half, slot).first(slotBytes); });
  return end;
}

Expected<CUdeviceptr> CudaExecutor::locateState(size_t index) const {
  if (!progress)
    return runFailure("the run has not been started");
  if (index >= plan->states.size())
    return runFailure("the program has no state number {}", index);
  return arena + plan->states[index].offsetBytes[progress->generation % 2];
}

Expected<Tensor> CudaExecutor::readState(size_t index) {
  Expected<CUdeviceptr> address = locateState(index);
  EVOC_TRY(address);
  Tensor state{program().states[index].type};
  try {
    state.data.resize(state.type.bytes());
  } catch (const std::bad_alloc &) {
    return runFailure("the host has no memory for the state '{}'", program().states[index].name);
  }
  EVOC_TRY(gpu->withContext([&] { return download(state.data, *address); }));
  return state;
}

Expected<void> CudaExecutor::scanState(size_t index, const PieceSink &sink) {
  Expected<CUdeviceptr> address = locateState(index);
  EVOC_TRY(address);
  const uint64_t bytes = program().states[index].type.bytes();
  std::vector<std::byte> piece;
  for (uint64_t offsetBytes = 0; offsetBytes < bytes; offsetBytes += piece.size()) {
    piece.resize(std::min(bytes - offsetBytes, maxScannedPieceBytes));
    EVOC_TRY(gpu->withContext([&] { return download(piece, *address + offsetBytes); }));
    sink(offsetBytes, piece);
  }
  return {};
}

} // namespace
} // namespace evoc::cuda

namespace evoc {

Expected<std::string> findCudaDevice() {
  return cuda::findCard().map([](const cuda::Card &card) { return card.name; });
}

void preferCudaDevice(int number) { cuda::preferCard(number); }

int cudaRunsAtOnce() { return cuda::runsWithOwnQueues(); }

Expected<uint64_t> freeCudaMemoryBytes() {
  Expected<std::unique_ptr<cuda::Device>> gpu = cuda::Device::open();
  EVOC_TRY(gpu);
  size_t freeBytes = 0, totalBytes = 0;
  EVOC_TRY(
      (*gpu)->withContext([&] { return (*gpu)->driver().memGetInfo(&freeBytes, &totalBytes); }));
  return freeBytes;
}

Expected<std::unique_ptr<Executor>> createCudaExecutor(std::shared_ptr<const Plan> plan,
                                                       const CudaOptions &options) {
  EVOC_TRY(validatePlan(*plan));
  if (!plan->cudaCode)
    return badInput("the program was compiled without GPU code: compile it again for CUDA");
  Expected<std::unique_ptr<cuda::Device>> gpu = cuda::Device::open();
  EVOC_TRY(gpu);
  auto executor = std::make_unique<cuda::CudaExecutor>(std::move(plan), std::move(*gpu));
  EVOC_TRY(executor->prepare(options));
  return executor;
}

} // namespace evoc
