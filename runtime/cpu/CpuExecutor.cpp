// Resolves a plan's steps to addresses once, and then runs them generation after generation.
#include "runtime/cpu/CpuExecutor.h"

#include "runtime/cpu/CodeSampler.h"
#include "runtime/cpu/Coroutine.h"
#include "runtime/cpu/CpuLibrary.h"
#include "runtime/cpu/MappedMemory.h"
#include "runtime/cpu/ThreadPool.h"
#include "runtime/executor/Cluster.h"
#include "runtime/executor/KernelTimes.h"
#include "runtime/plan/PlanValidation.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Host.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <set>

namespace evoc {
namespace {

/// In the units of KernelStep::workPerRow, of which a microsecond holds about 50,000. Sharing a
/// kernel costs about a microsecond, and its rows then have to travel between caches.
constexpr uint64_t leastSharedWork = 1 << 18;
/// A smaller kernel is shared too if its rows lie in the threads' caches, where one thread alone
/// would have to fetch them all.
constexpr uint64_t leastFollowingWork = 1 << 15, leastFollowedBytes = 64 << 10;
constexpr uint64_t leastWorkPerPiece = 1 << 16;
/// Threads share the hash of a state that has more than one such piece.
constexpr uint64_t hashedPieceBytes = 32 << 10;

uint64_t divideRoundingUp(uint64_t a, uint64_t b) { return a / b + (a % b != 0); }

struct KernelCall {
  CpuKernel kernel;
  const KernelStep *step;
  /// For the rows in hand, and for the first chunk.
  std::vector<void *> buffers, firstBuffers;
  int32_t rowGranule;
  /// In granules. The kernel is shared between threads only if there is more than one piece.
  uint32_t unitsPerPiece = UINT32_MAX;
};

struct ExternCall {
  const ExternStep *step;
  std::byte *x, *y;
  /// May be null.
  const int32_t *count;
};

struct ExchangeCall {
  const ExchangeStep *step;
  std::byte *source, *result;
};

struct LibraryCall {
  LibraryKernel kernel;
  LibraryBuffers buffers;
};

struct JumpCall {
  const std::byte *condition;
  bool when;
  uint32_t target;
};

using Call = std::variant<KernelCall, LibraryCall, JumpCall, ExternCall, ExchangeCall>;

/// Clamped so that products of it cannot overflow.
uint64_t workPerRowOf(const KernelCall &call) {
  return std::clamp<uint64_t>(call.step->workPerRow, 1, leastSharedWork);
}

uint64_t workOf(const KernelCall &call) { return call.step->rowsAtATime() * workPerRowOf(call); }

void chooseSharedKernels(std::vector<Call> &calls) {
  // Each buffer that a large kernel takes, with that kernel's rows.
  std::set<std::pair<void *, int32_t>> dealt;
  for (const Call &call : calls)
    if (const auto *kernel = std::get_if<KernelCall>(&call);
        kernel && workOf(*kernel) >= leastSharedWork)
      for (size_t i = 0; i < kernel->buffers.size(); ++i)
        if (kernel->step->arguments[i].bytes >= leastFollowedBytes)
          dealt.emplace(kernel->buffers[i], kernel->step->rows);
  for (Call &call : calls) {
    auto *kernel = std::get_if<KernelCall>(&call);
    if (!kernel)
      continue;
    const uint64_t work = workOf(*kernel);
    auto isDealt = [&](void *buffer) { return dealt.contains({buffer, kernel->step->rows}); };
    if (work >= leastSharedWork ||
        (work >= leastFollowingWork && std::ranges::any_of(kernel->buffers, isDealt)))
      kernel->unitsPerPiece = divideRoundingUp(std::min(leastWorkPerPiece, work / 4),
                                               workPerRowOf(*kernel) * kernel->rowGranule);
  }
}

struct Resources {
  MappedMemory code, arena, trackSlot;
  /// For the kernels of a caller whose own stack is too small.
  std::unique_ptr<Coroutine> spareStack;
  std::unique_ptr<ThreadPool> pool;
};

class CpuExecutor final : public Executor {
public:
  CpuExecutor(std::shared_ptr<const Plan> sharedPlan, const CpuCode &code, Resources resources)
      : plan(std::move(sharedPlan)), code(code), resources(std::move(resources)),
        initialCalls(resolveAll(plan->initialSteps, 0)),
        generationCalls{resolveAll(plan->generationSteps, 0),
                        resolveAll(plan->generationSteps, 1)} {
    for (const ConstantData &constant : plan->constants)
      std::ranges::copy(constant.data, this->resources.arena.get() + constant.offsetBytes);
  }

  const ProgramInfo &program() const override { return plan->program; }
  std::string_view target() const override { return "cpu"; }

  std::string device() const override {
    int threads = resources.pool->threads();
    return fmt::format("{}, {} thread{}", describeLevel(code.level), threads,
                       threads == 1 ? "" : "s");
  }

  void setInstruments(Instruments wanted) override { nextInstruments = wanted; }

  Expected<std::vector<KernelTime>> kernelTimes() override {
    return nameTallies(plan->generationSteps, tallies);
  }

  std::shared_ptr<const CodeSampler> startSampling() {
    return sampler =
               std::make_shared<CodeSampler>(std::span(resources.code.get(), code.image.size()));
  }

  Expected<Progress> start(uint64_t seed, std::span<const Tensor> params,
                           const TrackSink &sink) override {
    EVOC_TRY(validateParams(program(), params));
    EVOC_TRY(checkExternsAreBound());
    for (size_t i = 0; i < params.size(); ++i)
      for (uint32_t parity : {0, 1})
        std::ranges::copy(params[i].data, addressOf(plan->params[i], parity));
    control.halt = Control::running;
    control.seed = seed;
    std::atomic_ref(control.abandon).store(0);
    progress = Progress{};
    instruments = nextInstruments;
    tallies.assign(instruments.timesKernels ? plan->generationSteps.size() : 0, {});
    EVOC_TRY(runGeneration(initialCalls, sink));
    return *progress;
  }

  Expected<Progress> advance(uint32_t generations, const TrackSink &sink) override {
    if (!progress)
      return isAbandoned() ? abandoned() : runFailure("the run has not been started");
    Expected<void> done;
    for (uint32_t i = 0; i < generations && done && !progress->haltedBy; ++i) {
      ++progress->generation;
      done = runGeneration(generationCalls[progress->generation % 2], sink);
    }
    restSampler();
    EVOC_TRY(done);
    return *progress;
  }

  Expected<void> restore(const Snapshot &snapshot) override {
    if (!progress)
      return runFailure("the run has not been started");
    EVOC_TRY(validateSnapshot(program(), snapshot));
    const uint32_t parity = snapshot.generation % 2;
    for (size_t i = 0; i < snapshot.states.size(); ++i)
      std::ranges::copy(snapshot.states[i].data, addressOf(plan->states[i], parity));
    if (plan->evaluations)
      std::memcpy(addressOf(*plan->evaluations, parity), &snapshot.evaluations, sizeof(uint64_t));
    control.halt = Control::running;
    progress = Progress{snapshot.generation};
    return {};
  }

  Expected<Tensor> readState(size_t index) override {
    if (!progress || index >= plan->states.size())
      return runFailure("there is no state {} to read", index);
    const StateInfo &state = program().states[index];
    const std::byte *data = addressOf(plan->states[index], progress->generation % 2);
    try {
      return Tensor{state.type, {data, data + state.type.bytes()}};
    } catch (const std::bad_alloc &) {
      return runFailure("there is not enough memory for a copy of the state '{}'", state.name);
    }
  }

  Expected<void> scanState(size_t index, const PieceSink &sink) override {
    if (!progress || index >= plan->states.size())
      return runFailure("there is no state {} to read", index);
    sink(0, {addressOf(plan->states[index], progress->generation % 2),
             static_cast<size_t>(program().states[index].type.bytes())});
    return {};
  }

  void abandon() override { std::atomic_ref(control.abandon).store(1); }

private:
  void restSampler() {
    if (sampler)
      CodeSampler::rest();
  }

  std::byte *addressOf(const Binding &binding, uint32_t parity) const {
    const MappedMemory &space =
        binding.space == Binding::Space::Arena ? resources.arena : resources.trackSlot;
    return space.get() + binding.offsetBytes[parity];
  }

  Call resolve(const KernelStep &step, uint32_t parity) const {
    const CpuCode::Entry &entry = code.entries.at(step.name);
    KernelCall call{.kernel = reinterpret_cast<CpuKernel>(resources.code.get() + entry.offsetBytes),
                    .step = &step,
                    .rowGranule = entry.rowGranule};
    for (const Binding &argument : step.arguments)
      call.buffers.push_back(addressOf(argument, parity));
    call.firstBuffers = call.buffers;
    return call;
  }

  Call resolve(const LibraryStep &step, uint32_t parity) const {
    LibraryBuffers buffers{.scratch = addressOf(step.scratch, parity)};
    for (const Binding &input : step.inputs)
      buffers.inputs.emplace_back(addressOf(input, parity), input.bytes);
    for (const Binding &output : step.outputs)
      buffers.outputs.emplace_back(addressOf(output, parity), output.bytes);
    return LibraryCall{*findLibraryKernel(step.kernel, step.parameters), std::move(buffers)};
  }

  Call resolve(const ExternStep &step, uint32_t parity) const {
    return ExternCall{&step, addressOf(step.x, parity), addressOf(step.y, parity),
                      step.count ? reinterpret_cast<int32_t *>(addressOf(*step.count, parity))
                                 : nullptr};
  }

  Call resolve(const ExchangeStep &step, uint32_t parity) const {
    return ExchangeCall{&step, addressOf(step.source, parity), addressOf(step.result, parity)};
  }

  Call resolve(const JumpStep &step, uint32_t parity) const {
    return JumpCall{addressOf(step.condition, parity), step.when, step.target};
  }

  std::vector<Call> resolveAll(const std::vector<Step> &steps, uint32_t parity) const {
    std::vector<Call> calls;
    calls.reserve(steps.size());
    for (const Step &step : steps)
      calls.push_back(std::visit([&](const auto &kind) { return resolve(kind, parity); }, step));
    if (resources.pool->threads() > 1)
      chooseSharedKernels(calls);
    return calls;
  }

  /// The chunk of rows that begins at `firstRow`, and ends at `endRow` or before.
  void performChunk(KernelCall &call, int64_t firstRow, int64_t endRow) {
    const KernelStep &step = *call.step;
    for (size_t i = 0; step.chunkRows > 0 && i < call.buffers.size(); ++i) {
      const uintptr_t shifted =
          reinterpret_cast<uintptr_t>(call.firstBuffers[i]) - firstRow * step.arguments[i].rowBytes;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside the arena.
      call.buffers[i] = reinterpret_cast<void *>(shifted);
    }
    const struct Launch {
      const KernelCall &call;
      Control *control;
      uint32_t generation;
      int64_t firstRow, endRow;
      CodeSampler *sampler;
    } launch{call,
             &control,
             progress->generation,
             firstRow,
             std::min<int64_t>(firstRow + step.rowsAtATime(), endRow),
             progress->generation > 0 ? sampler.get() : nullptr};
    ThreadPool::Task runRows = [](const void *context, uint32_t firstUnit, uint32_t endUnit) {
      const auto &[call, control, generation, first, end, sampler] =
          *static_cast<const Launch *>(context);
      if (sampler)
        sampler->watch();
      int64_t granule = call.rowGranule;
      call.kernel(call.buffers.data(), control, generation,
                  static_cast<int32_t>(first + firstUnit * granule),
                  static_cast<int32_t>(std::min(first + endUnit * granule, end)));
    };
    const uint32_t units = divideRoundingUp(launch.endRow - firstRow, call.rowGranule);
    if (units > call.unitsPerPiece)
      resources.pool->run(units, call.unitsPerPiece, runRows, &launch);
    else
      runRows(&launch, 0, units);
  }

  void perform(KernelCall &call, RowRange rows) {
    for (int64_t first = rows.first; first < rows.end && !isAbandoned();
         first += call.step->rowsAtATime())
      performChunk(call, first, rows.end);
  }

  /// The sink and the externs are the host's code, and keep the host's stack and modes.
  template <class Work> void runAsKernel(Work work) {
    const StandardFloatModes modes;
    if (hasRoomForKernels())
      work();
    else
      resources.spareStack->begin(std::ref(work));
  }

  static bool isForHost(const Call &call) {
    return std::holds_alternative<ExternCall>(call) || std::holds_alternative<ExchangeCall>(call);
  }

  /// Whether the step only runs as part of the next, which takes its rows by chunks or a share.
  static bool takesTurns(const std::vector<Call> &calls, size_t index) {
    const Call *next = index + 1 < calls.size() ? &calls[index + 1] : nullptr;
    if (const auto *exchange = std::get_if<ExchangeCall>(next))
      return exchange->step->isFed;
    const auto *external = std::get_if<ExternCall>(next);
    return external && external->step->x.rowBytes > 0;
  }

  Expected<void> performExchange(std::vector<Call> &calls, size_t index) {
    const auto &[step, source, result] = std::get<ExchangeCall>(calls[index]);
    const RowRange own =
        cluster ? shareOf(*cluster, step->rows, step->rowGranule) : RowRange{0, step->rows};
    if (step->isFed)
      runAsKernel([&] { perform(std::get<KernelCall>(calls[index - 1]), own); });
    if (isAbandoned())
      return abandoned();
    restSampler();
    const uint64_t rowBytes = step->source.bytes / step->rows;
    const std::span made(source + own.first * rowBytes, source + own.end * rowBytes);
    if (cluster)
      return shareRows(*cluster, made, {result, step->source.bytes}, control.halt);
    std::ranges::copy(made, result);
    return {};
  }

  Expected<void> performExtern(std::vector<Call> &calls, size_t index) {
    const auto &[step, x, y, count] = std::get<ExternCall>(calls[index]);
    auto *feeder = step->x.rowBytes > 0 ? &std::get<KernelCall>(calls[index - 1]) : nullptr;
    const int64_t rows = count ? std::clamp(*count, 0, step->rows) : step->rows;
    const int64_t chunkRows = feeder ? feeder->step->rowsAtATime() : rows;
    for (int64_t first = 0; first < rows; first += chunkRows) {
      if (feeder)
        runAsKernel([&] { performChunk(*feeder, first, rows); });
      if (isAbandoned())
        return abandoned();
      restSampler();
      EVOC_TRY(externs->evaluate({.number = step->number,
                                  .seed = control.seed,
                                  .generation = progress->generation,
                                  .firstRow = first,
                                  .rows = std::min(chunkRows, rows - first),
                                  .x = x,
                                  .y = y + first * program().externs[step->number].y.bytes(),
                                  .endsCall = first + chunkRows >= rows,
                                  .isAbandoned = [this] { return isAbandoned(); }}));
    }
    return {};
  }

  template <class Work> void timeStep(size_t index, Work work) {
    using Clock = std::chrono::steady_clock;
    if (!instruments.timesKernels || progress->generation == 0)
      return work();
    const Clock::time_point began = Clock::now();
    work();
    ++tallies[index].calls;
    tallies[index].nanoseconds += std::chrono::nanoseconds(Clock::now() - began).count();
  }

  /// Up to a step for the host, or the end. Once the run is abandoned, what a kernel left is not
  /// fit for the next to read.
  void performOwn(std::vector<Call> &calls, size_t &next) {
    while (next < calls.size() && !isForHost(calls[next]) && !isAbandoned()) {
      const size_t index = next++;
      Call &call = calls[index];
      if (takesTurns(calls, index))
        continue;
      timeStep(index, [&] {
        if (auto *kernel = std::get_if<KernelCall>(&call))
          perform(*kernel, {0, kernel->step->rows});
        else if (const auto *library = std::get_if<LibraryCall>(&call))
          runOnCpu(library->kernel, library->buffers, *resources.pool);
        else if (const auto &jump = std::get<JumpCall>(call);
                 (*jump.condition != std::byte{0}) == jump.when)
          next = jump.target;
      });
    }
  }

  Expected<void> performAll(std::vector<Call> &calls) {
    for (size_t next = 0;; ++next) {
      runAsKernel([&] { performOwn(calls, next); });
      if (isAbandoned())
        return abandoned();
      if (next == calls.size())
        return {};
      Expected<void> called;
      timeStep(next, [&] {
        called = std::holds_alternative<ExternCall>(calls[next]) ? performExtern(calls, next)
                                                                 : performExchange(calls, next);
      });
      EVOC_TRY(called);
    }
  }

  /// Each thread takes the rows that it has just written, and so finds them in its cache.
  uint64_t hashState(size_t index) {
    const TensorType &type = program().states[index].type;
    const struct Job {
      ElementType element;
      std::span<const std::byte> bytes;
      mutable std::atomic<uint64_t> sum;
    } job{type.element,
          {addressOf(plan->states[index], progress->generation % 2),
           static_cast<size_t>(type.bytes())}};
    if (job.bytes.size() <= hashedPieceBytes || resources.pool->threads() == 1)
      return hashPiece(job.element, job.bytes, 0);
    ThreadPool::Task addPieces = [](const void *context, uint32_t first, uint32_t end) {
      const auto &[element, bytes, sum] = *static_cast<const Job *>(context);
      const uint64_t start = first * hashedPieceBytes;
      const uint64_t stop = std::min<uint64_t>(end * hashedPieceBytes, bytes.size());
      sum += hashPiece(element, bytes.subspan(start, stop - start), start);
    };
    resources.pool->run(divideRoundingUp(job.bytes.size(), hashedPieceBytes), 1, addPieces, &job);
    return job.sum;
  }

  bool isAbandoned() { return std::atomic_ref(control.abandon).load() != 0; }

  Expected<void> runGeneration(std::vector<Call> &calls, const TrackSink &sink) {
    if (Expected<void> done = performAll(calls); !done) {
      progress.reset();
      return done;
    }
    if (control.halt != Control::running) {
      auto check = static_cast<uint32_t>(control.halt);
      progress->haltedBy = check;
      if (check >= program().checks.size())
        return runFailure("a kernel reported check {}, which the program does not have", check);
      if (!program().checks[check].isStop) {
        progress->faultSlot.assign(resources.trackSlot.get(),
                                   resources.trackSlot.get() + program().trackSlotBytes);
        return {};
      }
    }
    if (!sink)
      return {};
    size_t slotBytes = program().trackSlotBytes;
    for (size_t i = 0; instruments.hashesStates && i < plan->states.size(); ++i) {
      const uint64_t hash = hashState(i);
      std::memcpy(resources.trackSlot.get() + slotBytes, &hash, sizeof hash);
      slotBytes += sizeof hash;
    }
    sink(progress->generation, {resources.trackSlot.get(), slotBytes});
    return {};
  }

  /// Every thread reads it, so it stays apart from what changes in each generation.
  alignas(64) Control control;
  std::shared_ptr<const Plan> plan;
  const CpuCode &code;
  /// Null unless it was asked for. It outlives the threads.
  std::shared_ptr<CodeSampler> sampler;
  Resources resources;
  std::vector<Call> initialCalls;
  std::array<std::vector<Call>, 2> generationCalls;
  std::optional<Progress> progress;
  Instruments instruments, nextInstruments;
  std::vector<StepTally> tallies;
};

Expected<const CpuCode *> chooseCode(const Plan &plan, const std::string &wanted) {
  if (!hostSupports(baselineLevel))
    return runFailure("this processor is too old: evoc needs x86-64-v3 (AVX2 and FMA)");
  if (plan.cpuCode.empty())
    return badInput("the program was compiled without CPU code");
  std::string levels;
  const CpuCode *best = nullptr;
  for (const CpuCode &code : plan.cpuCode) {
    levels += (levels.empty() ? "" : " and ") + code.level;
    bool serves = wanted.empty() ? hostSupports(code.level) : code.level == wanted;
    if (serves && (!best || code.level > best->level))
      best = &code;
  }
  if (!best && !wanted.empty())
    return badInput("the program was compiled for {}, not for {}", levels, wanted);
  if (!best || !hostSupports(best->level))
    return badInput("this processor cannot run code for {}; use --cpu {}", best ? wanted : levels,
                    baselineLevel);
  return best;
}

} // namespace

Expected<std::unique_ptr<Executor>> createCpuExecutor(std::shared_ptr<const Plan> plan,
                                                      const CpuSettings &settings) {
  EVOC_TRY(validatePlan(*plan));
  Expected<const CpuCode *> code = chooseCode(*plan, settings.level);
  EVOC_TRY(code);
  EVOC_TRY(checkHostMemory(plan->arenaBytes + plan->program.trackSlotBytes, plan->largestBuffers));
  Expected<MappedMemory> image = mapCode((*code)->image);
  EVOC_TRY(image);
  Expected<MappedMemory> arena = mapData(plan->arenaBytes);
  EVOC_TRY(arena);
  Expected<MappedMemory> trackSlot =
      mapData(plan->program.trackSlotBytes + plan->states.size() * sizeof(uint64_t));
  EVOC_TRY(trackSlot);
  Expected<std::unique_ptr<Coroutine>> stack = Coroutine::create();
  EVOC_TRY(stack);
  auto pool = ThreadPool::create(settings.threads == 0 ? availableCores() : settings.threads);
  EVOC_TRY(pool);
  return std::make_unique<CpuExecutor>(std::move(plan), **code,
                                       Resources{std::move(*image), std::move(*arena),
                                                 std::move(*trackSlot), std::move(*stack),
                                                 std::move(*pool)});
}

std::shared_ptr<const CodeSampler> startSampling(Executor &executor) {
  return dynamic_cast<CpuExecutor &>(executor).startSampling();
}

} // namespace evoc
