// evo-run as its users meet it, from a shell.
#include "runtime/formats/Bundle.h"
#include "runtime/formats/Npz.h"
#include "runtime/formats/Zip.h"
#include "runtime/support/Hash.h"
#include "tests/runtime/CounterPlan.h"
#include "tests/runtime/Helpers.h"
#include "tools/common/RunText.h"

#include <nlohmann/json.hpp>

#include <sys/wait.h>

namespace evoc::test {
namespace {

class EvoRun : public InFolder {
protected:
  void SetUp() override {
    InFolder::SetUp();
    ASSERT_TRUE(succeeds(writeBundle(counterPlan(), path("a.evob"))));
  }

  /// Runs a script in the test's folder, with evo-run on the path, and returns its exit status.
  int shell(const std::string &script) {
    std::string command = fmt::format("cd '{}' && PATH='{}':$PATH && {{ {}; }} >out 2>err", folder,
                                      EVOC_TOOLS_DIR, script);
    // NOLINTNEXTLINE(bugprone-command-processor): the shell's redirections are part of the tests.
    int status = std::system(command.c_str());
    out = readFile(path("out"));
    err = readFile(path("err"));
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::string out, err;
};

TEST_F(EvoRun, PrintsASummary) {
  ASSERT_EQ(shell("evo-run a.evob --threads 3 --cpu x86-64-v3"), 0) << err;
  EXPECT_TRUE(contains(out, "target       cpu (AVX2, 3 threads)\n"));
  EXPECT_TRUE(contains(out, "generations  100 (410 evaluations)\n"));
  EXPECT_TRUE(contains(out, "sum          100\n"));
  EXPECT_EQ(err, "");
}

TEST_F(EvoRun, PrintsOneJsonObject) {
  ASSERT_EQ(shell("evo-run --json --set limit=20 --set step=3 a.evob --seed 010"), 0) << err;
  auto json = nlohmann::json::parse(out);
  EXPECT_EQ(json["generations"], 20);
  EXPECT_EQ(json["evaluations"], 90);
  EXPECT_EQ(json["seed"], 10);
  EXPECT_EQ(json["target"], "cpu");
  EXPECT_EQ(json["stopped_by"], "stop");
  EXPECT_EQ(json["compile_seconds"], 0);
  EXPECT_DOUBLE_EQ(json["candidates_per_second"], 4 * json["generations_per_second"].get<double>());
  EXPECT_EQ(json["state_hash"].get<std::string>().size(), 16u);
  EXPECT_EQ(json["tracks"].dump(), R"({"sum":60})");
}

TEST_F(EvoRun, NamesTheCauseOfBadUsage) {
  for (auto [arguments, cause] :
       {std::pair{"", "BUNDLE is required"},
        {"--bogus", "unknown option '--bogus'"},
        {"--bogus 3 a.evob", "unknown option '--bogus'"},
        {"a.evob extra", "unexpected argument 'extra'"},
        {"none.evob", "cannot read 'none.evob'"},
        {"a.evob -g", "--generations needs a value"},
        {"a.evob -g 1 -g 2", "--generations was given more than once"},
        {"a.evob -g -1", "--generations takes a whole number from 0 to 2147483647, not '-1'"},
        {"a.evob -g 4294967296", "not '4294967296'"},
        {"a.evob -g 1.5", "not '1.5'"},
        {"a.evob --seed 18446744073709551616", "--seed takes"},
        {"a.evob --evaluations many", "--evaluations takes"},
        {"a.evob --seconds nan", "--seconds takes"},
        {"a.evob --threads 0", "--threads takes"},
        {"a.evob --target tpu", "tpu"},
        {"a.evob --target reference", "use `evoc run`"},
        {"a.evob --cpu k6", "not 'k6'"},
        {"a.evob --set stpe=1", "it has step, limit"},
        {"a.evob --trace --json", "--trace takes the name of a file"},
        {"a.evob --save ./a.evob", "would overwrite the program"},
        {"a.evob --json --trace /dev/stdout", "--json needs standard output"}}) {
    EXPECT_EQ(shell(std::string("evo-run ") + arguments), 2) << arguments;
    EXPECT_TRUE(err.starts_with("error: ") && contains(err, cause)) << arguments << ": " << err;
    if (contains(arguments, "--json"))
      EXPECT_TRUE(contains(nlohmann::json::parse(out)["error"].get<std::string>(), cause));
    else
      EXPECT_EQ(out, "");
  }
}

TEST_F(EvoRun, HelpAndVersionSucceed) {
  EXPECT_EQ(shell("evo-run --help"), 0);
  EXPECT_TRUE(contains(out, "--generations N"));
  EXPECT_EQ(shell("evo-run --version"), 0);
  EXPECT_EQ(out, "evo-run " EVOC_VERSION "\n");
}

TEST_F(EvoRun, NeverFallsBackFromCuda) {
  EXPECT_NE(shell("evo-run a.evob --target cuda"), 0);
  EXPECT_TRUE(err.starts_with("error: ")) << err;
  EXPECT_EQ(out, "");
}

TEST_F(EvoRun, AFaultIsStatus3) {
  ASSERT_TRUE(succeeds(writeBundle(counterPlan(/*limitIsFault=*/true), path("a.evob"))));
  EXPECT_EQ(shell("evo-run a.evob --set limit=0 --json"), 3);
  EXPECT_EQ(err, "counter.evo:4:9: error: index out of range (in generation 0)\n"
                 "  let y = x[i]\n"
                 "        ^\n");
  err.pop_back();
  const nlohmann::json diagnostic{{"severity", "error"},
                                  {"message", "index out of range (in generation 0)"},
                                  {"file", "counter.evo"},
                                  {"line", 4},
                                  {"column", 9},
                                  {"end_line", 4},
                                  {"end_column", 10},
                                  {"hint", ""},
                                  {"source_line", "  let y = x[i]"},
                                  {"text", err}};
  EXPECT_EQ(nlohmann::json::parse(out),
            (nlohmann::json{{"stopped_by", "error"},
                            {"error", err},
                            {"status", 3},
                            {"diagnostics", nlohmann::json::array({diagnostic})}}));
}

TEST_F(EvoRun, AFileOnStandardOutputHasItToItself) {
  ASSERT_EQ(shell("echo before; evo-run a.evob -g 1 --trace /dev/stdout"), 0) << err;
  EXPECT_EQ(out, "before\ngeneration,sum\n0,0\n1,1\n");
  EXPECT_TRUE(contains(err, "state hash"));
  EXPECT_EQ(shell("evo-run a.evob --save s.npz && evo-run a.evob --save /dev/stdout | cmp - s.npz"),
            0);
}

TEST_F(EvoRun, AFailedWriteIsStatus3AndDestroysNothing) {
  EXPECT_EQ(shell("evo-run a.evob >/dev/full"), 3);
  writeFile(path("s.npz"), "old");
  EXPECT_EQ(shell("(ulimit -f 0; evo-run a.evob --save s.npz; echo $?) 2>&1 | cat"), 0);
  EXPECT_EQ(out, "error: cannot write 's.npz': File too large\n3\n");
  EXPECT_EQ(readFile(path("s.npz")), "old");
  EXPECT_EQ(fileCount(), 4);
}

TEST_F(EvoRun, CtrlCFinishesTheOutputs) {
  // The pipe holds the run back until its first line has been read and the signal sent.
  ASSERT_EQ(shell("mkfifo pipe; evo-run a.evob --seconds 500 --record pipe --save s.npz --json & "
                  "{ read header; kill -INT $!; cat >rest; } <pipe; wait $!"),
            130)
      << err;
  auto summary = nlohmann::json::parse(out);
  EXPECT_EQ(summary["stopped_by"], "interrupt");
  EXPECT_EQ(nlohmann::json::parse(readLines(path("rest")).back())["records"],
            summary["generations"].get<int>() + 1);
  EXPECT_TRUE(std::filesystem::exists(path("s.npz")));
}

TEST_F(EvoRun, CtrlCLeavesAnEndlessLoop) {
  // The total is odd in generation 1, and its first byte then keeps a jump to itself going.
  Plan plan = counterPlan();
  plan.program.loopLines = {5};
  plan.generationSteps.emplace_back(JumpStep{plan.states[0], true, 1});
  ASSERT_TRUE(succeeds(writeBundle(plan, path("a.evob"))));
  ASSERT_EQ(shell("evo-run a.evob --record r --save s.npz & until [ -s r ]; do sleep 0.05; done; "
                  "sleep 0.5; kill -INT $!; wait $!"),
            130)
      << err;
  EXPECT_EQ(err, "error: generation 1 was abandoned, because it had not ended 2 s after the "
                 "interrupt; the loop on line 5 of counter.evo may be endless\n");
  EXPECT_EQ(readLines(path("r")).back(), R"({"end":true,"records":1,"stopped_by":"interrupt"})");
  EXPECT_FALSE(std::filesystem::exists(path("s.npz")));
}

TEST_F(EvoRun, TakesNamesWithDotsAndGreekLetters) {
  Plan plan = counterPlan();
  plan.program.tracks[0].name = "ρ.σσσσσσσσσσ";
  ASSERT_TRUE(succeeds(writeBundle(plan, path("a.evob"))));
  ASSERT_EQ(shell("evo-run a.evob -g 1 --trace t.csv"), 0) << err;
  EXPECT_TRUE(contains(out, "\nρ.σσσσσσσσσσ  1\nstate hash    "));
  EXPECT_EQ(readLines(path("t.csv"))[0], "generation,ρ.σσσσσσσσσσ");
  ASSERT_EQ(shell("evo-run a.evob --json"), 0) << err;
  EXPECT_EQ(nlohmann::json::parse(out)["tracks"]["ρ.σσσσσσσσσσ"], 100);
}

/// The counter's step is the first element of an input.
class EvoRunWithInput : public EvoRun {
protected:
  void SetUp() override {
    EvoRun::SetUp();
    Plan plan = counterPlan();
    plan.program.params[0] = {"steps", makeTensor<int32_t>(ElementType::I32, {2}, {2, 0}), true};
    plan.params[0].bytes = 8;
    ASSERT_TRUE(succeeds(writeBundle(plan, path("a.evob"))));
    const Tensor two = makeTensor<int32_t>(ElementType::I32, {2}, {7, 9});
    const Tensor three = makeTensor<int32_t>(ElementType::I32, {3}, {7, 9, 1});
    ASSERT_TRUE(succeeds(writeNpz({{"two", two}, {"three", three}}, path("a.npz"))));
    writeFile(path("two.npy"), unzip(readFile(path("a.npz")))->at("two.npy"));
  }
};

TEST_F(EvoRunWithInput, UsesTheStoredDataOrAFile) {
  ASSERT_EQ(shell("evo-run a.evob"), 0) << err;
  EXPECT_TRUE(contains(out, "sum          200\n"));
  ASSERT_EQ(shell("evo-run --input steps=two.npy a.evob --record r"), 0) << err;
  EXPECT_TRUE(contains(out, "sum          700\n"));
  const uint64_t hash = hashTensor(makeTensor<int32_t>(ElementType::I32, {2}, {7, 9}));
  EXPECT_TRUE(contains(readLines(path("r"))[0],
                       R"("params":{"limit":-1},"set":[],)"
                       R"("inputs":{"steps":{"element":"int","shape":[2],"hash":")" +
                           formatHash(hash) + R"(","source":"two.npy"}},)"));
}

TEST_F(EvoRunWithInput, NamesTheCauseOfBadUsage) {
  for (auto [arguments, cause] :
       {std::pair{"--input steps=a.npz:three",
                  "compiled as int[2], and 'a.npz:three' holds int[3]"},
        {"--input steps=none.npy", "none.npy"},
        {"--input steps", "--input takes NAME=FILE"},
        {"--input stpes=two.npy", "no input 'stpes'; it has steps"},
        {"--input limit=two.npy", "--set limit=VALUE"},
        {"--set steps=1", "--input steps=FILE"},
        {"--input steps=two.npy --trace two.npy", "which the program reads"},
        {"--input steps=a.npz:two --save ./a.npz", "which the program reads"}}) {
    EXPECT_EQ(shell(std::string("evo-run a.evob ") + arguments), 2) << arguments;
    EXPECT_TRUE(contains(err, cause)) << arguments;
  }
}

TEST(ProgressBar, ShowsTheTimeLeftAndFitsTheTerminal) {
  const ProgramInfo program = counterPlan().program;
  const RunStatus status{
      .generation = 25, .seconds = 2, .fractionDone = 0.25, .tracks = {scalar(1234)}};
  EXPECT_EQ(formatProgress(program, status, 80, false),
            "[====            ]  25% generation 25, 6 s left, sum 1234");
  EXPECT_EQ(formatProgress(program, status, 55, false),
            "[====            ]  25% generation 25, 6 s left");
  EXPECT_EQ(formatProgress(program, status, 3, true), "[==");
  EXPECT_TRUE(contains(formatProgress(program, status, 80, true), "[\033[32m===="));
}

} // namespace
} // namespace evoc::test
