// Jumps and abandoning on CUDA, as additions to the ring program.
#include "runtime/cuda/Stretches.h"
#include "tests/cuda/RingProgram.h"

#include <gtest/gtest.h>

#include <future>

namespace evoc::test {
namespace {

Binding addWord(Plan &plan, uint32_t value) { return addConstant(plan, {&value, 1}); }

Binding addFlag(Plan &plan) {
  const uint64_t even = addBuffer(plan, 1).offsetBytes[0];
  return {Binding::Space::Arena, {even, addBuffer(plan, 1).offsetBytes[0]}, 1};
}

/// After its checks, each generation but 2 has 3 turns of a loop round 2 turns of another. A third
/// state counts the inner turns.
Plan makeLoopPlan(bool inGenerationZero) {
  Plan plan = makeRingPlan({});
  const Binding flag = addFlag(plan), total = addWord(plan, 0);
  addState(plan, "turns", total);
  auto count = [&](uint32_t period, const Binding &turn) {
    return KernelStep{.name = "countTurn", .arguments = {addWord(plan, period), turn, flag}};
  };
  const std::vector<Step> loops{
      KernelStep{.name = "isGeneration", .arguments = {addWord(plan, 2), flag}},
      JumpStep{flag, true, 11},
      count(never, total),
      count(2, addWord(plan, 0)),
      JumpStep{flag, true, 5},
      count(3, addWord(plan, 0)),
      JumpStep{flag, false, 11},
      JumpStep{flag, true, 5}};
  std::ranges::copy(
      loops, std::back_inserter(inGenerationZero ? plan.initialSteps : plan.generationSteps));
  return plan;
}

/// The same turns, with jumps as the compiler lays them out, which a graph can take by itself.
Plan makeNestedPlan() {
  Plan plan = makeRingPlan({});
  const Binding outer = addFlag(plan), inner = addFlag(plan), total = addWord(plan, 0);
  addState(plan, "turns", total);
  auto count = [&](uint32_t period, const Binding &turn, const Binding &flag) {
    return KernelStep{.name = "countTurn", .arguments = {addWord(plan, period), turn, flag}};
  };
  const std::vector<Step> loops{count(never, addWord(plan, 0), outer),
                                JumpStep{outer, false, 12},
                                count(never, addWord(plan, 0), inner),
                                JumpStep{inner, false, 10},
                                count(never, total, inner),
                                count(2, addWord(plan, 0), inner),
                                JumpStep{inner, true, 7},
                                count(3, addWord(plan, 0), outer),
                                JumpStep{outer, true, 5}};
  std::ranges::copy(loops, std::back_inserter(plan.generationSteps));
  return plan;
}

struct RingWithTracks {
  explicit RingWithTracks(Plan plan) : executor(executorFor(std::move(plan))) {}

  Expected<Progress> go(const RingSettings &settings, uint32_t generations) {
    tracks.clear();
    const TrackSink sink = [this](uint32_t generation, std::span<const std::byte> slot) {
      EXPECT_EQ(generation, tracks.size());
      tracks.push_back(toWords(slot.last(16))[0]);
    };
    EVOC_TRY(executor->start(settings.seed, settings.params(), sink));
    return executor->advance(generations, sink);
  }

  std::unique_ptr<Executor> executor;
  std::vector<uint32_t> tracks;
};

TEST(CudaJumps, GoBothWaysAndNestInEitherPhase) {
  for (bool inGenerationZero : {false, true}) {
    RingWithTracks run(makeLoopPlan(inGenerationZero));
    EXPECT_EQ(valueOf(run.go({}, 7)).generation, 7U);
    EXPECT_EQ(stateWords(*run.executor, 2)[0], inGenerationZero ? 6U : 36U);
    EXPECT_EQ(stateWords(*run.executor, cellsState), runRingOnHost({}, {}, 7).cells);
    EXPECT_EQ(run.tracks, runRingOnHost({}, {}, 7).tracks);
  }
}

TEST(CudaJumps, FinishTheHaltingGenerationAndBeginNoOther) {
  for (bool isFault : {false, true}) {
    RingWithTracks run(makeLoopPlan(false));
    const Progress end =
        valueOf(run.go(isFault ? RingSettings{.faultFrom = 4} : RingSettings{.stopFrom = 4}, 100));
    EXPECT_EQ(end.generation, 4U);
    EXPECT_EQ(end.haltedBy, isFault ? faultCheck : stopCheck);
    EXPECT_EQ(stateWords(*run.executor, 2)[0], 18U);
    EXPECT_EQ(run.tracks.size(), isFault ? 4U : 5U);
  }
}

TEST(CudaJumps, ThatNestStayInTheGraphAndHeedAHalt) {
  const Plan plan = makeNestedPlan();
  EXPECT_EQ(cuda::countHostSteps(plan.generationSteps), 0U);
  EXPECT_EQ(cuda::countHostSteps(makeLoopPlan(false).generationSteps), 4U);
  RingWithTracks run(plan);
  EXPECT_EQ(valueOf(run.go({.stopFrom = 37}, 100)).generation, 37U);
  EXPECT_EQ(stateWords(*run.executor, 2)[0], 6U * 37);
  EXPECT_EQ(run.tracks, runRingOnHost({}, {}, 37).tracks);
}

/// One generation never ends: within a kernel, or by jumps.
Plan makeEndlessPlan(uint32_t endless, bool byJumps) {
  Plan plan = makeRingPlan({});
  plan.program.loopLines = {1};
  const Binding wanted = addWord(plan, endless), flag = addFlag(plan), turns = addWord(plan, 0);
  for (std::vector<Step> *steps : {&plan.initialSteps, &plan.generationSteps}) {
    steps->emplace_back(KernelStep{.name = byJumps ? "isGeneration" : "spin",
                                   .arguments = {wanted, byJumps ? flag : turns}});
    if (byJumps)
      steps->emplace_back(JumpStep{flag, true, 4});
  }
  return plan;
}

/// Abandons the run once it has had ample time to get stuck.
Expected<Progress> goAndAbandon(RingWithTracks &run, const RingSettings &settings) {
  auto outcome = std::async(std::launch::async, [&] { return run.go(settings, 200); });
  while (outcome.wait_for(std::chrono::milliseconds(500)) != std::future_status::ready)
    run.executor->abandon();
  return outcome.get();
}

TEST(CudaAbandon, DeliversExactlyTheGenerationsBefore) {
  for (auto [endless, byJumps] :
       {std::pair{0U, false}, {1U, false}, {37U, false}, {70U, false}, {0U, true}, {5U, true}}) {
    SCOPED_TRACE(fmt::format("generation {}, by jumps {}", endless, byJumps));
    RingWithTracks run(makeEndlessPlan(endless, byJumps));
    // The stop lies in the generation that is cut short, and so does not count.
    const Expected<Progress> outcome = goAndAbandon(run, {.stopFrom = endless});
    ASSERT_FALSE(outcome);
    EXPECT_EQ(outcome.error().kind, Error::Kind::Interrupted) << outcome.error().message;
    std::vector<uint32_t> expected = runRingOnHost({}, {}, endless).tracks;
    expected.pop_back();
    EXPECT_EQ(run.tracks, expected);
    EXPECT_EQ(run.executor->advance(1, {}).error().kind, Error::Kind::Interrupted);
  }
}

TEST(CudaAbandon, IsForgottenByTheNextStart) {
  RingWithTracks run(makeEndlessPlan(9, false));
  ASSERT_FALSE(goAndAbandon(run, {}));
  EXPECT_EQ(valueOf(run.go({}, 8)).generation, 8U);
  EXPECT_EQ(run.tracks, runRingOnHost({}, {}, 8).tracks);
}

} // namespace
} // namespace evoc::test
