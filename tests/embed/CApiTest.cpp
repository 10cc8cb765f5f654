// The C API, through libevoc.so, on a bundle of program.evo.
#include <evoc/evoc.h>

#include <gmock/gmock.h>

#include <array>
#include <cstdio>
#include <future>
#include <memory>
#include <thread>

#include <unistd.h>

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Owned = std::unique_ptr<evoc_run, decltype(&evoc_run_free)>;
using Walkers = std::array<float, 12>;

struct Calls {
  int count = 0, failingCall = -1;
};

int score(const evoc_batch *batch) {
  if (auto *calls = static_cast<Calls *>(batch->user);
      calls && calls->count++ == calls->failingCall)
    throw 1;
  const auto *x = static_cast<const float *>(batch->x);
  for (int64_t row = 0; row < batch->rows; ++row)
    static_cast<double *>(batch->y)[row] = x[2 * row] - x[2 * row + 1];
  return 0;
}

Owned create(evoc_objective *function = score, Calls *calls = nullptr) {
  evoc_bundle *bundle = nullptr;
  evoc_run *run = nullptr;
  EXPECT_EQ(evoc_bundle_load(EVOC_BUNDLE, &bundle), EVOC_OK) << evoc_error();
  EXPECT_EQ(evoc_run_create(bundle, "cpu", 1, &run), EVOC_OK) << evoc_error();
  evoc_bundle_free(bundle);
  if (function)
    EXPECT_EQ(evoc_run_bind(run, "f", function, calls), EVOC_OK);
  return {run, evoc_run_free};
}

Walkers walkersOf(const Owned &run) {
  Walkers x{};
  EXPECT_EQ(evoc_run_read(run.get(), EVOC_STATE, "X", EVOC_F32, x.data(), x.size()), EVOC_OK)
      << evoc_error();
  return x;
}

Walkers walkersAfter(uint64_t seed, uint32_t generations) {
  const Owned run = create();
  EXPECT_EQ(evoc_run_start(run.get(), seed), EVOC_OK);
  EXPECT_EQ(evoc_run_advance(run.get(), generations), EVOC_OK);
  return walkersOf(run);
}

void set(const Owned &run, const char *name, double value) {
  ASSERT_EQ(evoc_run_set(run.get(), name, EVOC_F64, &value, 1), EVOC_OK) << evoc_error();
}

void expectRefusal(evoc_status status, const char *words) {
  EXPECT_EQ(status, EVOC_BAD_INPUT);
  EXPECT_THAT(evoc_error(), HasSubstr(words));
}

TEST(CApi, DescribesABundle) {
  EXPECT_EQ(evoc_api_version(), EVOC_API_VERSION);
  EXPECT_STREQ(evoc_version(), EVOC_VERSION);
  evoc_bundle *bundle = nullptr;
  ASSERT_EQ(evoc_bundle_load(EVOC_BUNDLE, &bundle), EVOC_OK);
  EXPECT_EQ(evoc_bundle_count(bundle, EVOC_PARAM), 4U);
  evoc_value value{};
  ASSERT_EQ(evoc_bundle_describe(bundle, EVOC_STATE, 0, &value), EVOC_OK);
  EXPECT_STREQ(value.name, "X");
  EXPECT_THAT(std::vector(value.shape, value.shape + value.rank), ElementsAre(6, 2));
  ASSERT_EQ(evoc_bundle_describe(bundle, EVOC_EXTERN_Y, 0, &value), EVOC_OK);
  EXPECT_EQ(std::pair(value.type, value.count), std::pair(int32_t{EVOC_F64}, size_t{1}));
  expectRefusal(evoc_bundle_describe(bundle, EVOC_EXTERN_X, 1, &value), "no value 1");
  evoc_bundle_free(bundle);
}

TEST(CApi, PassesOnWhatAProgramPrints) {
  const Owned run = create();
  std::vector<std::string> lines;
  auto keep = [](const char *line, void *user) {
    static_cast<std::vector<std::string> *>(user)->emplace_back(line);
  };
  ASSERT_EQ(evoc_run_print_to(run.get(), keep, &lines), EVOC_OK);
  ASSERT_EQ(evoc_run_start(run.get(), 0), EVOC_OK);
  ASSERT_EQ(evoc_run_advance(run.get(), 2), EVOC_OK);
  EXPECT_THAT(lines, ElementsAre("[generation 1] at 1", "[generation 2] at 2"));
}

TEST(CApi, ParamsInputsAndTheStopCondition) {
  const Owned run = create();
  set(run, "sigma", 0);
  set(run, "last", 3);
  const std::array<int64_t, 2> origin{7, 3};
  ASSERT_EQ(evoc_run_set(run.get(), "origin", EVOC_I64, origin.data(), 2), EVOC_OK);
  EXPECT_EQ(evoc_run_generation(run.get()), -1);
  ASSERT_EQ(evoc_run_start(run.get(), 0), EVOC_OK);
  EXPECT_EQ(evoc_run_advance(run.get(), 10), EVOC_STOPPED);
  EXPECT_EQ(evoc_run_generation(run.get()), 3);
  EXPECT_EQ(evoc_run_evaluations(run.get()), 24U);
  double best = 0;
  ASSERT_EQ(evoc_run_read(run.get(), EVOC_TRACK, "best", EVOC_F64, &best, 1), EVOC_OK);
  EXPECT_EQ(best, 4);
}

TEST(CApi, AskAndTellEqualABoundFunction) {
  const Owned run = create(nullptr);
  const evoc_batch *batch = nullptr;
  auto answer = [&] {
    EXPECT_EQ(evoc_run_ask(run.get(), &batch), EVOC_ASKING);
    score(batch);
    return evoc_run_tell(run.get());
  };
  ASSERT_EQ(evoc_run_start(run.get(), 9), EVOC_ASKING);
  expectRefusal(evoc_run_advance(run.get(), 1), "tell the scores of 'f' first");
  EXPECT_EQ(answer(), EVOC_OK);
  EXPECT_EQ(answer(), EVOC_OK);
  EXPECT_EQ(walkersOf(run), walkersAfter(9, 1));
  ASSERT_EQ(evoc_run_advance(run.get(), 2), EVOC_ASKING);
  EXPECT_EQ(answer(), EVOC_ASKING);
  EXPECT_EQ(answer(), EVOC_OK);
  EXPECT_EQ(walkersOf(run), walkersAfter(9, 3));
  expectRefusal(evoc_run_tell(run.get()), "nothing has been asked");

  // An open question is withdrawn by a new start, and by the end of the run.
  EXPECT_EQ(evoc_run_ask(run.get(), &batch), EVOC_ASKING);
  ASSERT_EQ(evoc_run_start(run.get(), 4), EVOC_ASKING);
  EXPECT_EQ(answer(), EVOC_OK);
  EXPECT_EQ(walkersOf(run), walkersAfter(4, 0));
  EXPECT_EQ(evoc_run_ask(run.get(), &batch), EVOC_ASKING);
}

TEST(CApi, ACheckpointCarriesTheSeedAndTheParams) {
  const std::string path = testing::TempDir() + "evoc-api-" + std::to_string(getpid());
  Calls calls;
  const Owned first = create(), second = create(score, &calls);
  set(first, "sigma", 0.25);
  ASSERT_EQ(evoc_run_start(first.get(), 3), EVOC_OK);
  ASSERT_EQ(evoc_run_advance(first.get(), 3), EVOC_OK);
  ASSERT_EQ(evoc_run_checkpoint(first.get(), path.c_str()), EVOC_OK);
  ASSERT_EQ(evoc_run_resume(second.get(), path.c_str()), EVOC_OK) << evoc_error();
  for (const Owned *run : {&first, &second})
    ASSERT_EQ(evoc_run_advance(run->get(), 2), EVOC_OK);
  EXPECT_EQ(walkersOf(second), walkersOf(first));
  EXPECT_EQ(calls.count, 2);
  set(second, "sigma", 0.5);
  expectRefusal(evoc_run_resume(second.get(), path.c_str()), "sigma: 0.25 → 0.5");
  expectRefusal(evoc_run_checkpoint(first.get(), EVOC_BUNDLE), "is not a checkpoint");
  evoc_bundle *bundle = nullptr;
  expectRefusal(evoc_bundle_load(path.c_str(), &bundle), "is not an evoc bundle");
  std::remove(path.c_str());
}

TEST(CApi, ARunGoesOnAfterItsObjectiveThrows) {
  Calls calls{.failingCall = 6};
  const Owned run = create(score, &calls);
  ASSERT_EQ(evoc_run_start(run.get(), 1), EVOC_OK);
  EXPECT_EQ(evoc_run_advance(run.get(), 10), EVOC_FAILURE);
  EXPECT_THAT(evoc_error(), HasSubstr("threw an exception in generation 6"));
  EXPECT_EQ(walkersOf(run), walkersAfter(1, 5));
  calls.failingCall = 9;
  EXPECT_EQ(evoc_run_advance(run.get(), 10), EVOC_FAILURE);
  ASSERT_EQ(evoc_run_advance(run.get(), 3), EVOC_OK);
  EXPECT_EQ(walkersOf(run), walkersAfter(1, 10));
}

TEST(CApi, RunsOnSeveralThreadsAreEachAsIfAlone) {
  std::vector<std::future<Walkers>> runs;
  for (uint64_t seed = 0; seed < 4; ++seed)
    runs.push_back(std::async(std::launch::async, walkersAfter, seed, 20000));
  for (uint64_t seed = 0; seed < 4; ++seed)
    EXPECT_EQ(runs[seed].get(), walkersAfter(seed, 20000));
}

TEST(CApi, AnotherThreadInterrupts) {
  const Owned run = create();
  ASSERT_EQ(evoc_run_start(run.get(), 0), EVOC_OK);
  const std::jthread interrupter([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    evoc_run_interrupt(run.get());
  });
  EXPECT_EQ(evoc_run_advance(run.get(), UINT32_MAX), EVOC_INTERRUPTED);
  EXPECT_EQ(evoc_run_advance(run.get(), 1), EVOC_OK);
}

TEST(CApi, AFaultLosesTheStatesUntilTheNextStart) {
  const Owned run = create();
  set(run, "gene", 2);
  ASSERT_EQ(evoc_run_start(run.get(), 0), EVOC_OK);
  EXPECT_EQ(evoc_run_advance(run.get(), 1), EVOC_FAILURE);
  EXPECT_THAT(evoc_error(), HasSubstr("out of range"));
  expectRefusal(evoc_run_advance(run.get(), 1), "start it again");
  set(run, "gene", 0);
  ASSERT_EQ(evoc_run_start(run.get(), 0), EVOC_OK);
  EXPECT_EQ(walkersOf(run), walkersAfter(0, 0));
}

TEST(CApi, RefusesMisuse) {
  const Owned run = create();
  std::array<double, 12> values{0.5};
  const evoc_batch *batch = nullptr;
  expectRefusal(evoc_run_advance(nullptr, 1), "null");
  expectRefusal(evoc_run_advance(run.get(), 1), "has not been started");
  expectRefusal(evoc_run_set(run.get(), "sigm", EVOC_F64, values.data(), 1),
                "did you mean 'sigma'");
  expectRefusal(evoc_run_set(run.get(), "last", EVOC_F64, values.data(), 1), "0.5");
  expectRefusal(evoc_run_set(run.get(), "origin", EVOC_F64, values.data(), 3), "given 3 elements");
  expectRefusal(evoc_run_set(run.get(), "origin", 99, values.data(), 2), "no evoc_type");
  expectRefusal(evoc_run_bind_code(run.get(), "g", "cmd:true", 0, 0), "it calls f");
  ASSERT_EQ(evoc_run_start(run.get(), 0), EVOC_OK);
  expectRefusal(evoc_run_read(run.get(), EVOC_STATE, "X", EVOC_F64, values.data(), 12),
                "is f32[6, 2]");
  expectRefusal(evoc_run_ask(run.get(), &batch), "nothing to ask");

  evoc_objective *reenters = [](const evoc_batch *given) -> int {
    return evoc_run_advance(static_cast<evoc_run *>(given->user), 1);
  };
  ASSERT_EQ(evoc_run_bind(run.get(), "f", reenters, run.get()), EVOC_OK);
  EXPECT_EQ(evoc_run_advance(run.get(), 1), EVOC_FAILURE);
  EXPECT_THAT(evoc_error(), HasSubstr("returned -1"));
}

} // namespace
