// A batch as a host program makes one, with no command line.
#include "runtime/batch/Batch.h"

#include "runtime/run/Executors.h"
#include "tests/runtime/CounterPlan.h"
#include "tests/runtime/Helpers.h"

namespace evoc::test {
namespace {

Expected<BatchResult> runCounters(RunOptions options) {
  const auto plan = std::make_shared<const Plan>(counterPlan(/*limitIsFault=*/true));
  EVOC_TRY(planLanes(options));
  return runBatch(*createExecutor(plan, "cpu", options).value(), plan, options);
}

/// Its middle run has a fault.
RunOptions threeLimits() {
  return {.budget = {.generations = 5},
          .threads = 2,
          .values = {{"step", scalar(3)}},
          .batch = {.sweeps = {"limit=-1,2,9"}}};
}

TEST(Batch, GivesEachResultOrErrorInOrder) {
  const BatchResult batch = runCounters(threeLimits()).value();
  EXPECT_EQ(batch.lanes, 2);
  ASSERT_EQ(batch.rows.size(), 3U);
  EXPECT_TRUE(fails(batch.rows[1].result, "generation 2", Error::Kind::Failure));
  for (size_t run : {0, 2})
    EXPECT_EQ(batch.rows[run].result.value().tracks.at(0).numberAt(0), 15);
}

TEST(Batch, RefusesValuesThatDoNotFit) {
  auto runWith = [](const std::string &name, Tensor value) {
    RunOptions options = threeLimits();
    options.values[name] = std::move(value);
    return runCounters(options);
  };
  EXPECT_TRUE(fails(runWith("limit", scalar(1)), "'limit' is swept"));
  EXPECT_TRUE(fails(runWith("other", scalar(1)), "no param or input 'other'"));
  EXPECT_TRUE(fails(runWith("step", scalar(0.5f)), "'step' takes one int"));
}

TEST(Batch, BeginsNoRunAfterAnInterrupt) {
  const std::atomic<bool> interrupted = true;
  RunOptions options = threeLimits();
  options.interrupted = &interrupted;
  EXPECT_TRUE(runCounters(options).value().rows.empty());
}

TEST(Batch, SendsItsRowsBetweenRanksUnchanged) {
  BatchNews sent{.rows = runCounters(threeLimits()).value().rows, .lines = {{7, "a\n"}}};
  sent.rows[1].result.error().message += "\xff";
  const BatchNews got = decodeNews(encodeNews(sent));
  EXPECT_EQ(got.lines, sent.lines);
  EXPECT_EQ(got.rows.at(1).result.error().message, sent.rows[1].result.error().message);
  EXPECT_EQ(got.rows.at(2).csv, sent.rows[2].csv);
  EXPECT_EQ(got.rows[2].result->stateHash, sent.rows[2].result->stateHash);
  EXPECT_EQ(got.rows[2].result->tracks.at(0).data, scalar(15).data);
}

} // namespace
} // namespace evoc::test
