// The run loop and its files, on an executor that only counts.
#include "runtime/run/Run.h"

#include "runtime/formats/Npz.h"
#include "runtime/formats/Zip.h"
#include "runtime/support/Hash.h"
#include "tests/runtime/CounterPlan.h"
#include "tests/runtime/Helpers.h"

#include <cmath>

namespace evoc::test {
namespace {

namespace fs = std::filesystem;

/// Its state and its track are the number of the generation.
struct FakeExecutor final : Executor {
  const ProgramInfo &program() const override { return info; }
  std::string_view target() const override { return "fake"; }
  std::string device() const override { return "none"; }

  Expected<Progress> start(uint64_t, std::span<const Tensor>, const TrackSink &sink) override {
    progress = {};
    finishGeneration(sink);
    return progress;
  }

  Expected<Progress> advance(uint32_t generations, const TrackSink &sink) override {
    ++batches;
    for (; generations > 0 && !progress.haltedBy; --generations) {
      if (++progress.generation == endlessAt) {
        interrupted = true;
        isAbandoned.wait(false);
        return abandoned();
      }
      finishGeneration(sink);
    }
    return progress;
  }

  void setInstruments(Instruments wanted) override { instruments = wanted; }

  Expected<void> restore(const Snapshot &snapshot) override {
    progress = {snapshot.generation};
    return {};
  }

  Expected<Tensor> readState(size_t) override {
    return scalar(static_cast<int32_t>(progress.generation));
  }

  void abandon() override {
    isAbandoned = true;
    isAbandoned.notify_all();
  }

  void finishGeneration(const TrackSink &sink) {
    ++finished;
    if (progress.generation == interruptAt)
      interrupted = true;
    if (progress.generation == haltAt)
      progress.haltedBy = 0;
    std::vector<uint64_t> slot{progress.generation, 0};
    if (instruments.hashesStates)
      slot.resize(slot.size() + info.states.size(), hashTensor(*readState(0)));
    if (!progress.haltedBy || info.checks[0].isStop)
      sink(progress.generation, std::as_bytes(std::span(slot)));
  }

  ProgramInfo info = counterPlan().program;
  Instruments instruments;
  Progress progress;
  std::optional<uint32_t> haltAt, interruptAt, endlessAt;
  std::atomic<bool> interrupted = false, isAbandoned = false;
  int batches = 0, finished = 0;
};

class RunLoop : public InFolder {
protected:
  Expected<RunResult> run(const Budget &budget, const OutputPaths &outputs = {}) {
    return runProgram(executor, {.seed = UINT64_MAX,
                                 .params = {scalar(2), scalar(-1)},
                                 .budget = budget,
                                 .outputs = outputs,
                                 .interrupted = &executor.interrupted,
                                 .graceSeconds = 0.05});
  }

  std::string endOf(const Budget &budget) {
    RunResult result = run(budget).value();
    return fmt::format("{} {} {}", result.generation, result.evaluations, nameOf(result.stoppedBy));
  }

  OutputPaths allOutputs() const { return {path("t.csv"), path("r.jsonl"), path("s.npz")}; }

  FakeExecutor executor;
};

TEST_F(RunLoop, EndsAtTheFirstBudget) {
  EXPECT_EQ(endOf({}), "100 410 generations");
  EXPECT_EQ(endOf({.generations = 0}), "0 10 generations");
  EXPECT_EQ(endOf({.evaluations = 1013}), "250 1010 evaluations");
  EXPECT_EQ(endOf({.evaluations = 1014}), "251 1014 evaluations");
  EXPECT_EQ(endOf({.generations = 7, .evaluations = UINT64_MAX}), "7 38 generations");
  EXPECT_EQ(endOf({.generations = 7, .evaluations = 13}), "0 10 evaluations");
  EXPECT_EQ(endOf({.seconds = 0}), "0 10 seconds");
  EXPECT_EQ(run({.seconds = 0.01})->stoppedBy, StopReason::Seconds);
  executor.haltAt = 500;
  EXPECT_EQ(endOf({.seconds = 1e6}), "500 2010 stop");
}

TEST_F(RunLoop, RefusesAnImpossibleBudget) {
  EXPECT_TRUE(fails(run({.evaluations = 9}), "generation 0 alone takes 10"));
  executor.info.evaluationsPerGeneration = 0;
  EXPECT_TRUE(fails(run({.evaluations = 100}), "never end"));
  EXPECT_EQ(endOf({.generations = 3, .evaluations = 100}), "3 10 generations");
}

TEST_F(RunLoop, BatchesAlsoWhenItRecords) {
  ASSERT_TRUE(succeeds(run({.generations = 1000}, {.trace = path("t.csv")})));
  EXPECT_LT(std::exchange(executor.batches, 0), 500);
  EXPECT_EQ(readLines(path("t.csv")).size(), 1002u);
  ASSERT_TRUE(succeeds(run({.generations = 1000}, {.record = path("r.jsonl")})));
  EXPECT_LT(executor.batches, 500);
  EXPECT_EQ(readLines(path("r.jsonl")).size(), 1003u);
}

TEST_F(RunLoop, WritesTheDocumentedFiles) {
  writeFile(path("t.csv"), std::string(1000, 'x'));
  RunResult result = run({.generations = 1}, allOutputs()).value();
  EXPECT_EQ(result.tracks[0].data, scalar(1).data);
  EXPECT_EQ(result.stateHash, combineHashes(std::array{hashTensor(scalar(1))}));
  EXPECT_EQ(readFile(path("t.csv")), "generation,sum\n0,0\n1,1\n");
  EXPECT_EQ(readFile(path("r.jsonl")),
            R"({"format":"evoc-recording","version":1,"numerics_version":1,)"
            R"("source_path":"counter.evo","source_hash":"0123456789abcdef",)"
            R"("imports":{},"code_hash":"",)"
            R"("seed":18446744073709551615,"precision":"f32","defines":{"N":"4"},)"
            R"("params":{"step":2,"limit":-1},"set":[],"inputs":{},)"
            R"("states":{"total":{"element":"int","shape":[]}},)"
            R"("tracks":{"sum":{"element":"int","shape":[]}}}
{"generation":0,"evaluations":10,"tracks":{"sum":0},"hashes":{"total":"e220a8397b1dcdaf"}}
{"generation":1,"evaluations":14,"tracks":{"sum":1},"hashes":{"total":"910a2dec89025cc1"}}
{"end":true,"records":2,"stopped_by":"generations"}
)");
  EXPECT_EQ(fileCount(), 3);
}

TEST_F(RunLoop, SavesATrackThatHasTheNameOfAState) {
  executor.info.tracks[0].name = "total";
  ASSERT_TRUE(succeeds(run({}, allOutputs())));
  auto members = unzip(readFile(path("s.npz"))).value();
  EXPECT_TRUE(members.contains("total.npy") && members.contains("track.total.npy"));
}

TEST_F(RunLoop, FinishesItsFilesAfterAnInterrupt) {
  // The first batch is of one generation, and a run ends only between batches.
  executor.interruptAt = 1;
  EXPECT_EQ(run({}, allOutputs())->stoppedBy, StopReason::Interrupt);
  EXPECT_EQ(readLines(path("t.csv")).back(), "1,1");
  EXPECT_EQ(readLines(path("r.jsonl")).back(),
            R"({"end":true,"records":2,"stopped_by":"interrupt"})");
  EXPECT_TRUE(fs::exists(path("s.npz")));
}

TEST_F(RunLoop, AbandonsAnEndlessGenerationAndNamesTheLoops) {
  executor.endlessAt = 3;
  for (const auto &[lines, words] : std::vector<std::pair<std::vector<int>, std::string>>{
           {{7, 7}, "the loop on line 7 of counter.evo"},
           {{0}, "a loop in an imported function"},
           {{9, 0, 4},
            "a loop on one of the lines 4, 9 of counter.evo, or one in an imported function,"}}) {
    executor.info.loopLines = lines;
    executor.interrupted = executor.isAbandoned = false;
    EXPECT_TRUE(
        fails(run({}, allOutputs()),
              "generation 3 was abandoned, because it had not ended 0.05 s after the interrupt; " +
                  words + " may be endless",
              Error::Kind::Interrupted));
    EXPECT_EQ(readLines(path("t.csv")).back(), "2,2");
    EXPECT_EQ(readLines(path("r.jsonl")).back(),
              R"({"end":true,"records":3,"stopped_by":"interrupt"})");
    EXPECT_FALSE(fs::exists(path("s.npz")));
  }
}

TEST_F(RunLoop, PointsAtAFaultAndKeepsWhatCameBefore) {
  executor.info.checks[0] = {false, "index out of range", "a.evo", 4, 7, "\té = x[i]"};
  executor.haltAt = 3;
  writeFile(path("s.npz"), "old");
  EXPECT_TRUE(fails(run({}, allOutputs()),
                    "a.evo:4:7: error: index out of range (in generation 3)\n\té = x[i]\n\t    ^",
                    Error::Kind::Failure));
  EXPECT_EQ(readLines(path("t.csv")).back(), "2,2");
  EXPECT_EQ(readLines(path("r.jsonl")).back(), R"({"end":true,"records":3,"stopped_by":"error"})");
  EXPECT_EQ(readFile(path("s.npz")), "old");
}

TEST_F(RunLoop, RefusesABadPathBeforeTouchingAnything) {
  writeFile(path("t.csv"), "old");
  fs::create_symlink("loop", path("loop"));
  for (const std::string &bad : {path("no/s.npz"), folder, path("t.csv/x"), path("loop")}) {
    EXPECT_TRUE(fails(run({}, {path("t.csv"), path("r.jsonl"), bad}), "cannot write '" + bad));
    EXPECT_TRUE(fails(run({}, {path("t.csv"), bad}), "cannot write '" + bad));
  }
  EXPECT_EQ(executor.finished, 0);
  EXPECT_EQ(readFile(path("t.csv")), "old");
  EXPECT_EQ(fileCount(), 2);
}

TEST_F(RunLoop, RefusesOneFileUnderTwoNames) {
  executor.info.sourcePath = path("a.evo");
  writeFile(path("a.evo"), "source");
  fs::create_hard_link(path("a.evo"), path("hard"));
  fs::create_symlink("new", path("soft"));
  EXPECT_TRUE(fails(run({}, {.trace = path("hard")}), "would overwrite the program"));
  EXPECT_TRUE(fails(run({}, {path("new"), path("./new")}), "the same file"));
  EXPECT_TRUE(fails(run({}, {.trace = path("new"), .save = path("soft")}), "the same file"));
  EXPECT_EQ(readFile(path("a.evo")), "source");
  executor.info.readPaths = {path("module.evo")};
  writeFile(path("module.evo"), "module");
  EXPECT_TRUE(fails(run({}, {.save = path("./module.evo")}), "which the program reads"));
  EXPECT_TRUE(succeeds(run({}, {"/dev/null", "/dev/null"})));
}

TEST_F(RunLoop, ReportsAFullDisk) {
  for (const OutputPaths &outputs :
       {OutputPaths{.trace = "/dev/full"}, {.record = "/dev/full"}, {.save = "/dev/full"}})
    EXPECT_TRUE(fails(run({}, outputs), "'/dev/full': No space left", Error::Kind::Failure));
}

TEST_F(RunLoop, SavesThroughALinkAndKeepsPermissions) {
  writeFile(path("real"), "old");
  fs::permissions(path("real"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", path("link"));
  ASSERT_TRUE(succeeds(run({}, {.save = path("link")})));
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_TRUE(readFile(path("real")).starts_with("PK"));
  EXPECT_EQ(fs::status(path("real")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

using Npz = InFolder;

TEST_F(Npz, HoldsNumpyArraysWithOneNan) {
  ASSERT_TRUE(
      succeeds(writeNpz({{"x", makeTensor<float>(ElementType::F32, {2}, {-NAN, 1})},
                         {"b", makeTensor<uint8_t>(ElementType::Bool, {1, 1}, {1})},
                         {"s.σ", makeTensor<uint16_t>(ElementType::BF16, {2}, {0xff81, 0x3f80})},
                         {"h", makeTensor<uint16_t>(ElementType::F16, {}, {0xfc01})},
                         {"d", makeTensor<double>(ElementType::F64, {}, {-NAN})}},
                        path("a.npz"))));
  auto members = unzip(readFile(path("a.npz"))).value();
  auto npy = [](const char *header, const std::string &data) {
    return std::string("\x93NUMPY\1\0\x76\0", 10) + fmt::format("{:117}\n", header) + data;
  };
  EXPECT_EQ(members.at("x.npy"), npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }",
                                     std::string("\0\0\xc0\x7f\0\0\x80\x3f", 8)));
  EXPECT_EQ(members.at("s.σ.npy"), members.at("x.npy"));
  EXPECT_EQ(members.at("h.npy"), npy("{'descr': '<f2', 'fortran_order': False, 'shape': (), }",
                                     std::string("\0\x7e", 2)));
  EXPECT_EQ(members.at("d.npy"), npy("{'descr': '<f8', 'fortran_order': False, 'shape': (), }",
                                     std::string("\0\0\0\0\0\0\xf8\x7f", 8)));
  EXPECT_EQ(members.at("b.npy"),
            npy("{'descr': '|b1', 'fortran_order': False, 'shape': (1, 1), }", "\1"));
}

} // namespace
} // namespace evoc::test
