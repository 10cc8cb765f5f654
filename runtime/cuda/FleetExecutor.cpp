// The executor of one lane of a Fleet.
#include "runtime/cuda/BatchEnd.h"
#include "runtime/cuda/CudaExecutor.h"
#include "runtime/cuda/Fleet.h"
#include "runtime/plan/PlanValidation.h"

#include <algorithm>

namespace evoc::cuda {
namespace {

class FleetExecutor final : public Executor {
public:
  FleetExecutor(std::shared_ptr<Fleet> shared, size_t lane)
      : fleet(std::move(shared)), plan(*fleet->plan), lane(lane) {
    for (const ConstantData &constant : plan.constants)
      write(constant.offsetBytes, constant.data);
  }
  FleetExecutor(const FleetExecutor &) = delete;
  FleetExecutor &operator=(const FleetExecutor &) = delete;
  ~FleetExecutor() override { fleet->retireLane(); }

  const ProgramInfo &program() const override { return plan.program; }
  std::string_view target() const override { return "cuda"; }
  std::string device() const override { return fleet->gpu->name(); }
  void setInstruments(Instruments /*none*/) override {}
  bool canLimitEvaluations() const override { return true; }
  void limitEvaluations(uint64_t limit) override { job.evaluationLimit = limit; }
  std::optional<uint32_t> ownPace() const override { return fleet->slotsPerLane(); }
  void abandon() override { fleet->abandonSignal.raise(); }

  Expected<Progress> start(uint64_t seed, std::span<const Tensor> params,
                           const TrackSink &sink) override {
    EVOC_TRY(validateParams(program(), params));
    for (size_t i = 0; i < params.size(); ++i)
      for (uint64_t offsetBytes : plan.params[i].offsetBytes)
        write(offsetBytes, params[i].data);
    job = {.seed = seed};
    return run(0, 1, sink);
  }

  Expected<Progress> advance(uint32_t generations, const TrackSink &sink) override {
    EVOC_TRY(checkStarted());
    generations =
        std::min({generations, UINT32_MAX - 1 - progress->generation, fleet->slotsPerLane()});
    if (generations == 0 || progress->haltedBy)
      return *progress;
    return run(progress->generation + 1, generations, sink);
  }

  Expected<void> restore(const Snapshot &snapshot) override {
    EVOC_TRY(checkStarted());
    EVOC_TRY(validateSnapshot(program(), snapshot));
    EVOC_TRY(fleet->readArena(lane));
    const uint32_t parity = snapshot.generation % 2;
    for (size_t i = 0; i < snapshot.states.size(); ++i)
      write(plan.states[i].offsetBytes[parity], snapshot.states[i].data);
    if (plan.evaluations)
      write(plan.evaluations->offsetBytes[parity],
            std::as_bytes(std::span(&snapshot.evaluations, 1)));
    progress = Progress{snapshot.generation};
    return {};
  }

  Expected<Tensor> readState(size_t index) override {
    EVOC_TRY(checkStarted());
    if (index >= plan.states.size())
      return runFailure("the program has no state number {}", index);
    const TensorType &type = program().states[index].type;
    const Expected<std::span<const std::byte>> arena = fleet->readArena(lane);
    EVOC_TRY(arena);
    const std::span bytes =
        arena->subspan(plan.states[index].offsetBytes[progress->generation % 2], type.bytes());
    return Tensor{type, {bytes.begin(), bytes.end()}};
  }

private:
  void write(uint64_t offsetBytes, std::span<const std::byte> bytes) {
    fleet->writeArena(lane, offsetBytes, bytes);
  }

  Expected<void> checkStarted() const {
    if (progress)
      return {};
    return fleet->abandonSignal.isRaised() ? abandoned()
                                           : runFailure("the run has not been started");
  }

  Expected<Progress> run(uint32_t first, uint32_t generations, const TrackSink &sink) {
    progress.reset();
    job.baseGeneration = first;
    job.halt = uint64_t{first + generations - 1} << 32 | Control::paused;
    const Expected<Control> left = fleet->perform(lane, job);
    EVOC_TRY(left);
    const bool mayBeCut = !program().loopLines.empty() && fleet->abandonSignal.isRaised();
    Expected<BatchEnd> end = judgeBatch(program(), left->halt, first, generations,
                                        mayBeCut ? left->wholeGenerations : generations);
    EVOC_TRY(end);
    end->deliver(program(), first, sink, [&](uint32_t slot) { return fleet->slotOf(lane, slot); });
    if (end->isCutShort)
      return abandoned();
    progress = end->reached;
    return end->reached;
  }

  std::shared_ptr<Fleet> fleet;
  const Plan &plan;
  size_t lane;
  Control job;
  /// Empty before `start`, and after a failure.
  std::optional<Progress> progress;
};

/// Runs with launches of their own overlap a little, and blocks until they fill the GPU.
Expected<bool> suitsAFleet(const Plan &plan, size_t runs, const std::string &text) {
  constexpr size_t launchesOverlap = 2, blocksAtOnce = 128;
  const Expected<Schedule> schedule = parseSchedule(choicesOf(plan), text);
  EVOC_TRY(schedule);
  const std::optional<CudaCode::WholeRun> &whole = plan.cudaCode->wholeRun;
  return runsInOneBlock(*schedule) ||
         (whole && (text.empty() || text == "estimated") &&
          100 * std::min(runs, blocksAtOnce) >= launchesOverlap * whole->delayPercent);
}

} // namespace
} // namespace evoc::cuda

namespace evoc {

Expected<std::vector<std::unique_ptr<Executor>>>
createCudaFleet(const std::shared_ptr<const Plan> &plan, size_t wanted,
                const std::string &schedule) {
  std::vector<std::unique_ptr<Executor>> executors;
  const Expected<bool> suits = cuda::suitsAFleet(*plan, wanted, schedule);
  EVOC_TRY(suits);
  if (!*suits)
    return executors;
  Expected<std::unique_ptr<cuda::Device>> gpu = cuda::Device::open();
  EVOC_TRY(gpu);
  const auto fleet = std::make_shared<cuda::Fleet>(plan, std::move(*gpu));
  EVOC_TRY(fleet->prepare(wanted));
  for (size_t lane = 0; lane < fleet->laneCount(); ++lane)
    executors.push_back(std::make_unique<cuda::FleetExecutor>(fleet, lane));
  return executors;
}

} // namespace evoc
