// Programs whose number of evaluations is known only as they run.
#include "runtime/check/Comparison.h"
#include "runtime/run/Run.h"
#include "tests/runtime/HostKernels.h"
#include "tools/common/RunText.h"

namespace evoc::test {
namespace {

/// Generation 0 evaluates 100 rows, and generation g evaluates g, until `Last` and then none.
template <int64_t Last> std::unique_ptr<Executor> varying() {
  Plan plan = emptyPlan();
  plan.program.trackSlotBytes = 32;
  plan.program.evaluationsOffsetBytes = 16;
  CpuKernel count = [](void *const *buffers, Control *, uint32_t generation, int32_t, int32_t) {
    const int64_t last = std::min<int64_t>(generation, Last);
    *static_cast<int64_t *>(buffers[1]) = 100 + last * (last + 1) / 2;
  };
  addKernel(plan, plan.initialSteps, count, 1, {{Binding::Space::TrackSlot, {16, 16}, 8}});
  plan.generationSteps = plan.initialSteps;
  return create(plan, {1}).value();
}

std::string endOf(const Budget &budget) {
  RunResult result = runProgram(*varying<1000>(), {.budget = budget}).value();
  return fmt::format("{} {} {}", result.generation, result.evaluations, nameOf(result.stoppedBy));
}

TEST(VaryingEvaluations, EndWithTheLastGenerationWithinTheBudget) {
  EXPECT_EQ(endOf({}), "100 5150 generations");
  EXPECT_EQ(endOf({.evaluations = 100}), "0 100 evaluations");
  EXPECT_EQ(runProgram(*varying<9>(), {.budget = {.evaluations = 99}}).error().message,
            "99 evaluations are too few: generation 0 alone takes 100");
  EXPECT_EQ(endOf({.evaluations = 125'350}), "500 125350 evaluations");
  EXPECT_EQ(endOf({.evaluations = 125'850}), "500 125350 evaluations");
  EXPECT_EQ(endOf({.generations = 3, .evaluations = 1000}), "3 106 generations");
}

TEST(VaryingEvaluations, StallOnlyIfNothingElseWouldEndTheRun) {
  EXPECT_EQ(endOf({.evaluations = 1'000'000}), "11000 500600 stalled");
  EXPECT_EQ(endOf({.generations = 20'000, .evaluations = 1'000'000}), "20000 500600 generations");
}

TEST(VaryingEvaluations, GiveTheProgressAndTheSpeed) {
  auto executor = varying<10>();
  RunResult result =
      runProgram(*executor, {.budget = {.generations = 1'000'000, .evaluations = 150}}).value();
  EXPECT_EQ(result.fractionDone, 1);
  result.seconds = 0.5;
  EXPECT_EQ(Json::parse(formatJson(*executor, result, {}, {})).at("candidates_per_second"), 90);
}

TEST(VaryingEvaluations, AreCompared) {
  auto same = varying<9>(), other = varying<3>();
  const std::array others{same.get(), other.get()};
  const Comparison comparison = compareExecutors(*varying<9>(), others, 0, {}, 5).value();
  EXPECT_EQ(comparison.evaluations, 115u);
  EXPECT_FALSE(comparison.differences[0]);
  const Difference &found = comparison.differences[1].value();
  EXPECT_EQ(fmt::format("{} {} {} {}", found.generation, found.place, found.expected, found.actual),
            "4 the number of evaluations 110 106");
}

} // namespace
} // namespace evoc::test
