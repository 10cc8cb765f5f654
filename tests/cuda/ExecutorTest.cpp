// The CUDA executor's run loop: batches, the track ring, halts, restarts and errors.
#include "runtime/cuda/Device.h"
#include "runtime/cuda/TopKArguments.h"
#include "tests/cuda/RingProgram.h"

#include <gtest/gtest.h>

#include <numeric>

namespace evoc::test {
namespace {

/// A run of the ring program that can compare itself with the host's.
class RingRun {
public:
  explicit RingRun(RingLayout layout = {})
      : layout(layout), executor(executorFor(makeRingPlan(layout))) {}

  Progress start(const RingSettings &newSettings = {}) {
    settings = newSettings;
    tracks.clear();
    return valueOf(executor->start(settings.seed, settings.params(), sink));
  }
  Progress advance(uint32_t generations) { return valueOf(executor->advance(generations, sink)); }

  void expectAt(const Progress &progress, uint32_t generation,
                std::optional<uint32_t> haltedBy = std::nullopt) {
    SCOPED_TRACE(fmt::format("at generation {}", generation));
    EXPECT_EQ(progress.generation, generation);
    EXPECT_EQ(progress.haltedBy, haltedBy);
    RingOutcome expected = runRingOnHost(layout, settings, generation);
    if (haltedBy == faultCheck)
      expected.tracks.pop_back();
    EXPECT_EQ(tracks, expected.tracks);
    EXPECT_EQ(stateWords(*executor, cellsState), expected.cells);
    EXPECT_EQ(stateWords(*executor, leastState), std::vector{expected.least});
  }

private:
  RingLayout layout;
  std::unique_ptr<Executor> executor;
  RingSettings settings;
  std::vector<uint32_t> tracks;
  TrackSink sink = [this](uint32_t generation, std::span<const std::byte> slot) {
    EXPECT_EQ(generation, tracks.size());
    ASSERT_EQ(slot.size(), layout.trackSlotBytes);
    tracks.push_back(toWords(slot.last(16))[0]);
  };
};

template <class T>
void expectError(const Expected<T> &result, Error::Kind kind, std::string_view words) {
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().kind, kind);
  EXPECT_NE(result.error().message.find(words), std::string::npos) << result.error().message;
}

Expected<std::unique_ptr<Executor>> create(const Plan &plan) {
  return createCudaExecutor(std::make_shared<const Plan>(plan));
}

void ignoreTracks(uint32_t /*generation*/, std::span<const std::byte> /*slot*/) {}

TEST(CudaExecutor, NamesItsTargetAndDevice) {
  auto executor = executorFor(makeRingPlan({}));
  EXPECT_EQ(executor->target(), "cuda");
  EXPECT_EQ(executor->device(), valueOf(findCudaDevice()));
  EXPECT_NE(executor->device(), "");
}

TEST(CudaExecutor, SwapsStatesEachGeneration) {
  RingRun run({.cellCount = 70, .withTopK = true});
  run.expectAt(run.start(), 0);
  for (uint32_t generation = 1; generation <= 5; ++generation)
    run.expectAt(run.advance(1), generation);
}

TEST(CudaExecutor, DeliversTracksInOrderForAnyCounts) {
  RingRun run;
  run.start();
  uint32_t generation = 0;
  for (uint32_t count : {0, 3, 64, 1, 63, 65, 128, 7, 0, 2, 511, 300}) {
    generation += count;
    run.expectAt(run.advance(count), generation);
  }
}

TEST(CudaExecutor, TakesShorterBatchesForLargeTracks) {
  // Room for three slots in a half of the ring, and then for less than one.
  for (uint64_t slotBytes : {(1 << 20) + 16, (4 << 20) + 16}) {
    RingRun run({.trackSlotBytes = slotBytes});
    run.start();
    run.expectAt(run.advance(7), 7);
  }
}

TEST(CudaExecutor, HaltsAnywhereInABatch) {
  RingRun run;
  for (uint32_t generation : {1, 2, 37, 64, 65, 128, 129, 198, 199}) {
    run.start({.stopFrom = generation});
    run.expectAt(run.advance(199), generation, stopCheck);
    run.start({.faultFrom = generation});
    run.expectAt(run.advance(199), generation, faultCheck);
  }
}

TEST(CudaExecutor, HaltsInGenerationZeroAndStaysHalted) {
  RingRun run;
  run.expectAt(run.start({.stopFrom = 0}), 0, stopCheck);
  run.expectAt(run.advance(5), 0, stopCheck);
  run.expectAt(run.start({.faultFrom = 0}), 0, faultCheck);
  run.expectAt(run.advance(5), 0, faultCheck);
}

TEST(CudaExecutor, TheLowestCheckOfTheEarliestGenerationWins) {
  RingRun run;
  run.start({.faultFrom = 5, .stopFrom = 5});
  run.expectAt(run.advance(16), 5, faultCheck);
  run.start({.faultFrom = 6, .stopFrom = 5});
  run.expectAt(run.advance(16), 5, stopCheck);
}

TEST(CudaExecutor, AHaltEndsAVeryLongAdvance) {
  RingRun run;
  run.start({.stopFrom = 70});
  run.advance(3);
  run.expectAt(run.advance(never), 70, stopCheck);
}

TEST(CudaExecutor, TopKRunsInTheHaltingGenerationAndNotAfter) {
  for (uint32_t cellCount : {100U, cuda::topk::maxScoresToRank + 1}) {
    const RingLayout layout{.cellCount = cellCount, .withTopK = true};
    // Generation 3 would find the cells of generation 1, and so a different index.
    ASSERT_NE(runRingOnHost(layout, {}, 1).least, runRingOnHost(layout, {}, 2).least);
    RingRun run(layout);
    run.start({.stopFrom = 2});
    run.expectAt(run.advance(3), 2, stopCheck);
  }
}

TEST(CudaExecutor, RestartsWithANewSeedAndParameters) {
  RingRun run;
  run.start({.stopFrom = 9});
  run.expectAt(run.advance(200), 9, stopCheck);
  run.expectAt(run.start({.seed = 0xfedcba9876543210, .factor = 77}), 0);
  run.expectAt(run.advance(200), 200);
}

TEST(CudaExecutor, TwoExecutorsShareTheDevice) {
  RingRun first;
  first.start();
  {
    RingRun second({.cellCount = 33});
    second.start({.seed = 1});
    first.expectAt(first.advance(3), 3);
    second.expectAt(second.advance(4), 4);
  }
  first.expectAt(first.advance(3), 6);
}

TEST(CudaExecutor, LeavesNoContextCurrentForTheSinkOrTheCaller) {
  const cuda::Driver &driver = *valueOf(cuda::Driver::get());
  auto expectNoContext = [&](auto...) {
    size_t bytes = 0;
    EXPECT_EQ(driver.memGetInfo.raw(&bytes, &bytes), CUDA_ERROR_INVALID_CONTEXT);
  };
  auto executor = executorFor(makeRingPlan({}));
  valueOf(executor->start(0, RingSettings{}.params(), expectNoContext));
  valueOf(executor->advance(3, expectNoContext));
  valueOf(executor->readState(cellsState));
  executor.reset();
  expectNoContext();
}

TEST(CudaExecutor, TakesNoMemoryWhileRunningAndGivesAllBack) {
  // Stands for a host program that keeps the primary context alive.
  auto host = valueOf(cuda::Device::open());
  auto freeBytes = [&] {
    size_t bytes = 0;
    size_t totalBytes = 0;
    EXPECT_TRUE(host->withContext([&] { return host->driver().memGetInfo(&bytes, &totalBytes); }));
    return bytes;
  };
  const size_t before = freeBytes();
  {
    RingRun run;
    const size_t created = freeBytes();
    EXPECT_LT(created, before);
    run.start();
    run.advance(300);
    EXPECT_EQ(freeBytes(), created);
  }
  EXPECT_EQ(freeBytes(), before);
}

TEST(CudaExecutor, ScansALargeInputThatIsAStateInPieces) {
  std::vector<uint32_t> words((4 << 20) + 3);
  std::iota(words.begin(), words.end(), 0);
  const Tensor data{intVector(4 * words.size()), toBytes(words)};
  Plan plan{.program = {.params = {{"data", data, true}}}, .cudaCode = CudaCode{}};
  addState(plan, "state", plan.params.emplace_back(addBuffer(plan, data.data.size())));
  auto executor = executorFor(plan);
  valueOf(executor->start(0, {&data, 1}, ignoreTracks));
  std::vector<std::byte> scanned;
  EXPECT_TRUE(executor->scanState(0, [&](uint64_t offsetBytes, std::span<const std::byte> piece) {
    EXPECT_EQ(offsetBytes, scanned.size());
    EXPECT_LT(piece.size(), data.data.size());
    scanned.insert(scanned.end(), piece.begin(), piece.end());
  }));
  EXPECT_TRUE(scanned == data.data);
}

TEST(CudaExecutor, RunsAProgramWithNothingInIt) {
  auto executor = executorFor({.cudaCode = CudaCode{}});
  uint32_t delivered = 0;
  auto count = [&](uint32_t, std::span<const std::byte> slot) { delivered += slot.empty(); };
  valueOf(executor->start(0, {}, count));
  EXPECT_EQ(valueOf(executor->advance(70, count)).generation, 70U);
  EXPECT_EQ(delivered, 71U);
}

TEST(CudaExecutor, RefusesCallsThatMakeNoSense) {
  auto executor = executorFor(makeRingPlan({}));
  expectError(executor->advance(1, ignoreTracks), Error::Kind::Failure, "not been started");
  expectError(executor->readState(0), Error::Kind::Failure, "not been started");
  expectError(executor->start(0, {}, ignoreTracks), Error::Kind::BadInput, "3 params");

  std::vector<Tensor> params = RingSettings{}.params();
  valueOf(executor->start(0, params, ignoreTracks));
  expectError(executor->readState(2), Error::Kind::Failure, "no state");
  params[1].type.element = ElementType::F32;
  expectError(executor->start(0, params, ignoreTracks), Error::Kind::BadInput, "'faultFrom'");
}

TEST(CudaExecutor, ReportsACheckThatTheProgramLacks) {
  Plan plan = makeRingPlan({});
  plan.program.checks.pop_back();
  auto executor = executorFor(plan);
  valueOf(executor->start(0, RingSettings{.stopFrom = 3}.params(), ignoreTracks));
  expectError(executor->advance(200, ignoreTracks), Error::Kind::Failure, "check 1");

  // The batch that was still queued does not disturb the next run.
  valueOf(executor->start(0, RingSettings{}.params(), ignoreTracks));
  EXPECT_EQ(valueOf(executor->advance(200, ignoreTracks)).generation, 200U);
}

TEST(CudaExecutor, ExplainsWhyItCannotTakeAPlan) {
  Plan plan = makeRingPlan({});
  plan.cudaCode->ptx = "not PTX";
  expectError(create(plan), Error::Kind::Failure, "could not compile");
  plan = makeRingPlan({});
  plan.arenaBytes = uint64_t{1} << 50;
  plan.largestBuffers = "X (f32[9], 2 x 512 TiB)";
  expectError(create(plan), Error::Kind::Failure, "out of memory: the program needs 1.00 PiB");
  expectError(create(plan), Error::Kind::Failure, "; the largest buffers are X (f32[9]");
  plan.cudaCode->entries.erase("report");
  expectError(create(plan), Error::Kind::BadInput, "'report' has no code for CUDA");
  plan.cudaCode.reset();
  expectError(create(plan), Error::Kind::BadInput, "without GPU code");
}

} // namespace
} // namespace evoc::test
