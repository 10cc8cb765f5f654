// The search for a schedule, on a clock that the test winds.
#include "runtime/cuda/ScheduleSearch.h"

#include <gtest/gtest.h>

#include <functional>

namespace evoc::cuda {
namespace {

using Timing = std::function<double(const Schedule &)>;

std::vector<Choice> someChoices() {
  return {{"launches", "launches", {"joined", "apart", "block"}, 2},
          {"a", "rows", {"warp", "thread", "block"}, 3},
          {"b", "sort", {"merge", "radix"}, 2}};
}

struct PretendRun {
  /// In batches of 50 ms, as a run asks for them.
  void advance(double untilSeconds, const Timing &secondsOf) {
    while (seconds < untilSeconds) {
      auto left = static_cast<uint32_t>(std::max(0.05 / secondsOf(search.best()), 1.0));
      while (left > 0) {
        const ScheduleSearch::Turn turn = search.next(left);
        ASSERT_TRUE(turn.generations >= 1 && turn.generations <= left);
        const double taken = turn.generations * secondsOf(turn.schedule);
        if (turn.isTimed)
          search.note(taken, /*isSteady=*/true);
        generations[formatSchedule(turn.schedule)] += turn.generations;
        seconds += taken;
        left -= turn.generations;
      }
    }
  }

  ScheduleSearch search{someChoices(), {{"launches", "joined"}}, 0};
  double seconds = 0;
  std::map<std::string, uint64_t> generations;
};

bool has(const Schedule &schedule, const char *name, const char *way) {
  return schedule.contains(name) && schedule.at(name) == way;
}

TEST(ScheduleSearch, KeepsEachGainAndNoLossOrTie) {
  for (double usual : {1e-6, 1e-3, 0.3}) {
    PretendRun run;
    run.advance(1 + 300 * usual, [&](const Schedule &each) {
      return usual * (has(each, "launches", "apart") ? 0.99 : 1) *
             (has(each, "a", "thread")  ? 0.8
              : has(each, "a", "block") ? 0.9
                                        : 1) *
             (has(each, "b", "radix") ? 0.5 : 1);
    });
    EXPECT_EQ(formatSchedule(run.search.best()), "launches=joined,a=thread,b=radix");
    EXPECT_EQ(run.search.triedWays(), 4U);
    EXPECT_FALSE(run.search.next(1000).isTimed);
  }
}

TEST(ScheduleSearch, WaitsUntilTheRunHasEarnedWhatWasLost) {
  const Timing even = [](const Schedule &) { return 1e-5; };
  PretendRun quick, slow;
  quick.advance(0.24, even);
  slow.search.lose(1);
  slow.advance(9.9, even);
  EXPECT_EQ(quick.generations.size(), 1U);
  EXPECT_EQ(slow.generations.size(), 1U);
  slow.advance(10.3, even);
  EXPECT_EQ(slow.generations.size(), 5U);
}

TEST(ScheduleSearch, GivesAFarSlowerWayOneGeneration) {
  PretendRun run;
  run.advance(30, [](const Schedule &each) { return has(each, "a", "thread") ? 1 : 1e-5; });
  EXPECT_EQ(run.generations.at("launches=joined,a=thread"), 1U);
  EXPECT_EQ(run.search.triedWays(), 4U);
}

TEST(ScheduleSearch, IsNotMisledByARunThatSpeedsUp) {
  PretendRun run;
  run.advance(2, [&](const Schedule &each) {
    return 1e-4 / (1 + run.seconds) * (each == Schedule{{"launches", "joined"}} ? 1 : 1.02);
  });
  EXPECT_EQ(formatSchedule(run.search.best()), "launches=joined");
}

} // namespace
} // namespace evoc::cuda
