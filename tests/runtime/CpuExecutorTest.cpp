// The CPU executor, on plans whose kernels jump to C++ functions.
#include "runtime/cpu/CpuExecutor.h"

#include "tests/runtime/CounterPlan.h"
#include "tests/runtime/Helpers.h"

#include <algorithm>
#include <atomic>

#include <xmmintrin.h>

static std::atomic<uint64_t> allocations;

void *operator new(size_t bytes) {
  ++allocations;
  if (void *memory = std::malloc(bytes))
    return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void *memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void *memory, size_t) noexcept { std::free(memory); }

namespace evoc::test {
namespace {

constexpr int32_t rows = 1001, granule = 16;

Binding rowBuffer(uint64_t even, uint64_t odd) {
  return {.offsetBytes = {4096 * even, 4096 * odd}, .bytes = 4 * rows};
}

/// Appends a step whose first buffer is a constant that holds `function`.
void addKernel(Plan &plan, std::vector<Step> &steps, CpuKernel function, uint64_t workPerRow,
               std::vector<Binding> arguments) {
  const uint64_t offsetBytes = 64 * plan.constants.size();
  std::span pointer = std::as_bytes(std::span(&function, 1));
  plan.constants.push_back({offsetBytes, {pointer.begin(), pointer.end()}});
  arguments.insert(arguments.begin(), {.offsetBytes = {offsetBytes, offsetBytes}, .bytes = 8});
  steps.emplace_back(KernelStep{"jump", rows, workPerRow, std::move(arguments)});
}

Plan emptyPlan() {
  // int3; mov (%rdi), %rax; jmp *(%rax)
  Tensor image = makeTensor<uint8_t>(ElementType::Bool, {}, {0xcc, 0x48, 0x8b, 0x07, 0xff, 0x20});
  return {.arenaBytes = 2 << 20, .cpuCode = {{"x86-64-v3", image.data, {{"jump", {1, granule}}}}}};
}

int32_t *ints(void *buffer) { return static_cast<int32_t *>(buffer); }
int32_t bred(int32_t parent, uint32_t generation) { return (parent * 31 + generation) % 10007; }

/// Each row breeds a child, and the lowest `rows` of parents and children survive.
Plan selectionPlan() {
  Plan plan = emptyPlan();
  const Binding before = rowBuffer(2, 1), after = rowBuffer(1, 2);
  const Binding children = rowBuffer(3, 3), keep = rowBuffer(4, 4);
  plan.program.states = {{"X", {ElementType::I32, {rows}}}};
  plan.states = {after};
  CpuKernel seed = [](void *const *buffers, Control *control, uint32_t, int32_t row, int32_t end) {
    for (; row < end; ++row)
      ints(buffers[1])[row] = static_cast<int32_t>(control->seed) + 9 * row;
  };
  CpuKernel breed = [](void *const *buffers, Control *, uint32_t generation, int32_t row,
                       int32_t end) {
    EXPECT_TRUE(row % granule == 0 && (end % granule == 0 || end == rows));
    for (; row < end; ++row)
      ints(buffers[2])[row] = bred(ints(buffers[1])[row], generation);
  };
  CpuKernel gather = [](void *const *buffers, Control *, uint32_t, int32_t row, int32_t end) {
    for (; row < end; ++row) {
      int32_t kept = ints(buffers[3])[row];
      ints(buffers[4])[row] = ints(buffers[1 + kept / rows])[kept % rows];
    }
  };
  addKernel(plan, plan.initialSteps, seed, 1, {after});
  addKernel(plan, plan.generationSteps, breed, 10'000, {before, children});
  const Binding scratch{.offsetBytes = {1 << 20, 1 << 20},
                        .bytes = TopKStep::scratchBytes(2 * rows)};
  plan.generationSteps.emplace_back(
      TopKStep{"best", ElementType::I32, {before, children}, rows, false, keep, scratch});
  addKernel(plan, plan.generationSteps, gather, 1000, {before, children, keep, after});
  return plan;
}

Expected<std::unique_ptr<Executor>> create(Plan plan, const CpuSettings &settings = {}) {
  return createCpuExecutor(std::make_shared<const Plan>(std::move(plan)), settings);
}

const TrackSink ignore = [](uint32_t, std::span<const std::byte>) {};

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

TEST(CpuExecutor, AllocatesNothingInAGeneration) {
  auto executor = create(selectionPlan(), {3}).value();
  ASSERT_TRUE(succeeds(executor->start(0, {}, ignore)));
  const uint64_t before = allocations;
  ASSERT_GT(before, 0u);
  uint32_t reached = executor->advance(200, ignore)->generation;
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(reached, 200u);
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
  EXPECT_TRUE(fails(create(huge), "needs 1073741824.0 MiB of memory", Error::Kind::Failure));

  auto executor = create(counterPlan()).value();
  EXPECT_TRUE(fails(executor->advance(1, ignore), "not been started", Error::Kind::Failure));
  EXPECT_TRUE(fails(executor->start(0, {}, ignore), "has 2 params"));
  EXPECT_TRUE(fails(executor->start(0, std::array{scalar(1.f), scalar(1)}, ignore), "'step'"));
}

} // namespace
} // namespace evoc::test
