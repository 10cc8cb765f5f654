// Leaving an endless loop on the CPU, at the word of another thread or of the watchdog.
#include "runtime/executor/Watchdog.h"
#include "tests/runtime/HostKernels.h"

namespace evoc::test {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> isLooping;

/// The generation that the seed names never ends: within a shared kernel, or by jumps.
Plan endlessPlan(bool byJumps) {
  Plan plan = emptyPlan();
  const Binding flag = rowBuffer(1, 1);
  CpuKernel spin = [](void *const *, Control *control, uint32_t generation, int32_t, int32_t) {
    while (generation == control->seed && std::atomic_ref(control->abandon).load() == 0) {
      isLooping = true;
      std::this_thread::yield();
    }
  };
  CpuKernel goesOn = [](void *const *buffers, Control *control, uint32_t generation, int32_t,
                        int32_t) { isLooping = *ints(buffers[1]) = generation == control->seed; };
  addKernel(plan, plan.initialSteps, byJumps ? goesOn : spin, byJumps ? 1 : 10'000, {flag});
  if (byJumps)
    plan.initialSteps.emplace_back(JumpStep{flag, true, 0});
  plan.generationSteps = plan.initialSteps;
  return plan;
}

Expected<Progress> runTen(Executor &executor, uint32_t endlessGeneration, uint32_t &delivered) {
  delivered = 0;
  const TrackSink count = [&](uint32_t, std::span<const std::byte>) { ++delivered; };
  EVOC_TRY(executor.start(endlessGeneration, {}, count));
  return executor.advance(10, count);
}

TEST(Abandon, EndsAGenerationAndHidesItFromTheSink) {
  for (bool byJumps : {false, true}) {
    auto executor = create(endlessPlan(byJumps), {3}).value();
    uint32_t delivered = 0;
    for (uint32_t endless : {0, 4}) {
      isLooping = false;
      std::jthread other([&] {
        while (!isLooping)
          std::this_thread::yield();
        executor->abandon();
      });
      EXPECT_TRUE(fails(runTen(*executor, endless, delivered), "", Error::Kind::Interrupted));
      EXPECT_EQ(delivered, endless);
      EXPECT_TRUE(fails(executor->advance(1, ignore), "", Error::Kind::Interrupted));
    }
    EXPECT_TRUE(succeeds(runTen(*executor, 99, delivered)));
    EXPECT_EQ(delivered, 11u);
  }
}

TEST(Watchdog, WaitsOutTheGraceAndOutlastsAStart) {
  auto executor = create(endlessPlan(false), {2}).value();
  const std::atomic<bool> interrupted = true;
  const auto began = std::chrono::steady_clock::now();
  Watchdog watchdog(*executor);
  ASSERT_TRUE(succeeds(watchdog.watch(interrupted, 0.1)));
  uint32_t delivered = 0;
  for (int run = 0; run < 3; ++run) {
    EXPECT_TRUE(fails(runTen(*executor, 2, delivered), "", Error::Kind::Interrupted));
    EXPECT_GE(std::chrono::steady_clock::now() - began, 100ms);
  }
}

TEST(Watchdog, DoesNothingWithoutAnInterrupt) {
  auto executor = create(endlessPlan(false)).value();
  ASSERT_TRUE(succeeds(executor->start(99, {}, ignore)));
  const std::atomic<bool> interrupted = false;
  Watchdog watchdog(*executor);
  ASSERT_TRUE(succeeds(watchdog.watch(interrupted, 0)));
  std::this_thread::sleep_for(60ms);
  EXPECT_TRUE(succeeds(executor->advance(1, ignore)));
}

TEST(Watchdog, DoesNothingAtRestAndWatchesAgainAfterIt) {
  auto executor = create(endlessPlan(false), {2}).value();
  const std::atomic<bool> interrupted = true;
  Watchdog watchdog(*executor);
  // Its thread outlasts the short rest, and not the long one.
  for (const auto rest : {0ms, 100ms, 0ms}) {
    ASSERT_TRUE(succeeds(executor->start(99, {}, ignore)));
    std::this_thread::sleep_for(rest);
    EXPECT_TRUE(succeeds(executor->advance(1, ignore)));
    ASSERT_TRUE(succeeds(watchdog.watch(interrupted, 0)));
    uint32_t delivered = 0;
    EXPECT_TRUE(fails(runTen(*executor, 2, delivered), "", Error::Kind::Interrupted));
    watchdog.rest();
  }
}

} // namespace
} // namespace evoc::test
