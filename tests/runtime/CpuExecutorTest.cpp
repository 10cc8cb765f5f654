// The CPU executor, on plans whose kernels jump to C++ functions.
#include "runtime/cpu/CpuExecutor.h"

#include "tests/runtime/CounterPlan.h"
#include "tests/runtime/HostKernels.h"

#include <algorithm>
#include <atomic>

#include <xmmintrin.h>

namespace evoc::test {
namespace {

TEST(CpuExecutor, MatchesAPlainLoopOnAnyNumberOfThreads) {
  for (int threads : {1, 2, 7}) {
    auto executor = create(selectionPlan(), {threads}).value();
    for (int32_t seed : {5, 77}) {
      std::vector<int32_t> expected(rows);
      for (int32_t row = 0; row < rows; ++row)
        expected[row] = seed + 9 * row;
      ASSERT_TRUE(succeeds(executor->start(seed, {}, ignore)));
      for (uint32_t generation = 1; generation <= 5; ++generation) {
        for (int32_t row = 0; row < rows; ++row)
          expected.push_back(bred(expected[row], generation));
        std::ranges::sort(expected);
        expected.resize(rows);
        ASSERT_EQ(executor->advance(1, ignore)->generation, generation);
        ASSERT_EQ(valuesOf<int32_t>(executor->readState(0)->data), expected);
      }
    }
  }
}

TEST(CpuExecutor, FollowsNestedJumpsInBothParities) {
  for (int threads : {1, 3}) {
    auto executor = create(loopPlan(), {threads}).value();
    ASSERT_TRUE(succeeds(executor->start(0, {}, ignore)));
    int32_t expected = 0;
    for (int32_t generation = 1; generation <= 6; ++generation) {
      expected += generation % 3 == 0 ? 0 : generation * 2;
      ASSERT_TRUE(succeeds(executor->advance(1, ignore)));
      ASSERT_EQ(valuesOf<int32_t>(executor->readState(0)->data), std::vector(rows, expected));
    }
  }
}

TEST(CpuExecutor, ScansAStateWhereItLies) {
  auto executor = create(selectionPlan()).value();
  ASSERT_TRUE(succeeds(executor->start(0, {}, ignore)));
  ASSERT_TRUE(succeeds(executor->advance(1, ignore)));
  std::vector<std::byte> scanned;
  ASSERT_TRUE(succeeds(executor->scanState(0, [&](uint64_t, std::span<const std::byte> piece) {
    scanned.assign(piece.begin(), piece.end());
  })));
  EXPECT_EQ(scanned, executor->readState(0)->data);
}

TEST(CpuExecutor, SharesOnlyAKernelThatIsWorthIt) {
  static std::atomic<int> calls;
  CpuKernel count = [](void *const *, Control *, uint32_t, int32_t, int32_t) { ++calls; };
  for (uint64_t workPerRow : {uint64_t{10}, uint64_t{10'000}, ~uint64_t{0}}) {
    Plan plan = emptyPlan();
    addKernel(plan, plan.initialSteps, count, workPerRow, {});
    calls = 0;
    ASSERT_TRUE(succeeds(create(plan, {2}).value()->start(0, {}, ignore)));
    EXPECT_EQ(calls == 1, workPerRow == 10) << calls << " calls";
  }
}

TEST(CpuExecutor, SetsAndRestoresFloatModes) {
  Plan plan = emptyPlan();
  plan.program.states = {{"modes", {ElementType::I32, {rows}}}};
  plan.states = {rowBuffer(1, 1)};
  CpuKernel note = [](void *const *buffers, Control *, uint32_t, int32_t row, int32_t end) {
    std::fill(ints(buffers[1]) + row, ints(buffers[1]) + end, _mm_getcsr() & ~_MM_EXCEPT_MASK);
  };
  addKernel(plan, plan.initialSteps, note, 10'000, plan.states);
  constexpr unsigned denormalsAreZero = 0x40;
  const unsigned usual = _mm_getcsr();
  const unsigned odd = usual | _MM_ROUND_UP | _MM_FLUSH_ZERO_ON | denormalsAreZero;
  auto executor = create(plan, {3}).value();
  _mm_setcsr(odd);
  Expected<Progress> started = executor->start(0, {}, ignore);
  EXPECT_EQ(_mm_getcsr(), odd);
  _mm_setcsr(usual);
  ASSERT_TRUE(succeeds(started));
  EXPECT_EQ(valuesOf<int32_t>(executor->readState(0)->data), std::vector(rows, 0x1f80));
}

TEST(CpuExecutor, ReportsTheLastGenerationAfterAStopButNotAFault) {
  for (bool isFault : {false, true}) {
    auto executor = create(counterPlan(isFault)).value();
    std::vector<int32_t> sums;
    TrackSink sink = [&](uint32_t generation, std::span<const std::byte> slot) {
      EXPECT_EQ(generation, sums.size());
      sums.push_back(valuesOf<int32_t>(slot)[0]);
    };
    ASSERT_TRUE(succeeds(executor->start(0, std::array{scalar(5), scalar(3)}, sink)));
    for (int call = 0; call < 2; ++call) {
      Progress progress = executor->advance(10, sink).value();
      EXPECT_EQ(progress.generation, 3u);
      EXPECT_EQ(progress.haltedBy, 0u);
    }
    EXPECT_EQ(sums, (isFault ? std::vector{0, 5, 10} : std::vector{0, 5, 10, 15}));
    EXPECT_FALSE(executor->start(0, std::array{scalar(5), scalar(3)}, ignore)->haltedBy);
  }
}

TEST(CpuExecutor, PicksTheBestLevelOrTheOneAskedFor) {
  Plan plan = emptyPlan();
  EXPECT_TRUE(fails(create(plan, {1, "x86-64-v4"}), "compiled for x86-64-v3, not for x86-64-v4"));
  plan.cpuCode.push_back(plan.cpuCode[0]);
  plan.cpuCode[1].level = "x86-64-v4";
  EXPECT_EQ(create(plan, {1}).value()->device(),
            hostSupports("x86-64-v4") ? "AVX-512, 1 thread" : "AVX2, 1 thread");
  EXPECT_EQ(create(plan, {2, "x86-64-v3"}).value()->device(), "AVX2, 2 threads");
  plan.cpuCode = {{.level = "armv8-a"}};
  EXPECT_TRUE(fails(create(plan), "this processor cannot run code for armv8-a"));
}

TEST(CpuExecutor, RefusesMisuse) {
  Plan huge = emptyPlan();
  huge.arenaBytes = uint64_t{1} << 50;
  huge.largestBuffers = "X (f32[9], 2 x 512 TiB)";
  EXPECT_TRUE(fails(create(huge), "the program needs 1.00 PiB of memory, and this "));
  EXPECT_TRUE(fails(create(huge), "; the largest buffers are X (f32[9], 2 x 512 TiB)"));

  auto executor = create(counterPlan()).value();
  EXPECT_TRUE(fails(executor->advance(1, ignore), "not been started", Error::Kind::Failure));
  EXPECT_TRUE(fails(executor->start(0, {}, ignore), "has 2 params"));
  EXPECT_TRUE(fails(executor->start(0, std::array{scalar(1.f), scalar(1)}, ignore), "'step'"));
}

} // namespace
} // namespace evoc::test
