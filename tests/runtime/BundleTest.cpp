// Bundles: what goes in comes out, and anything else is refused.
#include "runtime/formats/Bundle.h"

#include "runtime/formats/Zip.h"
#include "tests/runtime/CounterPlan.h"
#include "tests/runtime/Helpers.h"

#include <nlohmann/json.hpp>

namespace evoc::test {
namespace {

/// The counter, with one of everything else that a plan can hold.
Plan fullPlan() {
  Plan plan = counterPlan(/*limitIsFault=*/true);
  plan.optimizationLevel = 0;
  plan.arenaBytes = 1024;
  plan.constants = {{256, makeTensor<int32_t>(ElementType::I32, {3}, {5, 7, 6}).data}, {320, {}}};
  plan.generationSteps.emplace_back(
      LibraryStep{.name = "best",
                  .kernel = "topk",
                  .parameters = {3, 2, 0, 1},
                  .inputs = {{.offsetBytes = {256, 256}, .bytes = 12}},
                  .outputs = {{.offsetBytes = {320, 384}, .bytes = 8}},
                  .scratch = {.offsetBytes = {512, 512}, .bytes = 304}});
  plan.generationSteps.emplace_back(JumpStep{{.offsetBytes = {896, 896}, .bytes = 1}, false, 3});
  plan.program.params.push_back(
      {"data", makeTensor<double>(ElementType::F64, {1, 2}, {0.5, 2}), true});
  plan.params.push_back({.offsetBytes = {960, 960}, .bytes = 16});
  plan.program.states[0].name = "s.σ";
  plan.program.precision = "f64";
  plan.program.readPaths = {"data.csv"};
  plan.program.loopLines = {3, 0};
  plan.program.trackSlotBytes = 32;
  plan.program.evaluationsOffsetBytes = 16;
  plan.program.initialEvaluations = plan.program.evaluationsPerGeneration = 0;
  plan.largestBuffers = "X (f32[4], 16 bytes)";
  plan.cpuCode[0].entries["count"].rowGranule = 4;
  plan.cudaCode = {"// No kernels.", {{"count", {3, 64}}}, {{"both", 1, 256, 0, 2}}};
  return plan;
}

class Bundle : public InFolder {
protected:
  void SetUp() override {
    InFolder::SetUp();
    ASSERT_TRUE(succeeds(writeBundle(fullPlan(), path("good.evob"))));
    good = readFile(path("good.evob"));
  }

  Expected<Plan> readBytes(std::string_view bytes) const {
    writeFile(path("other.evob"), bytes);
    return readBundle(path("other.evob"));
  }

  std::string bytesOf(const Plan &plan) const {
    EXPECT_TRUE(succeeds(writeBundle(plan, path("again.evob"))));
    return readFile(path("again.evob"));
  }

  Expected<Plan> readEdited(const std::string &pointer, const nlohmann::json &value) const {
    auto members = unzip(good).value();
    nlohmann::json plan = nlohmann::json::parse(members.at("plan.json"));
    plan.at(nlohmann::json::json_pointer(pointer)) = value;
    members["plan.json"] = plan.dump();
    std::vector<ZipMember> edited;
    edited.reserve(members.size());
    for (const auto &[name, bytes] : members)
      edited.push_back({name, bytes});
    EVOC_TRY(writeZip(edited, path("other.evob")));
    return readBundle(path("other.evob"));
  }

  std::string good;
};

TEST_F(Bundle, KeepsThePlan) {
  const Plan plan = readBytes(good).value();
  EXPECT_EQ(bytesOf(plan), good);
  EXPECT_EQ(plan.program.defines.at("N"), "4");
  EXPECT_EQ(plan.program.params[1].defaultValue.data, scalar(-1).data);
  EXPECT_EQ(plan.program.checks[0].sourceLine, "  let y = x[i]");
  EXPECT_EQ(readBytes(bytesOf(counterPlan()))->program.evaluationsPerGeneration, 4u);
  EXPECT_EQ(plan.program.evaluationsOffsetBytes, 16u);
  EXPECT_TRUE(plan.program.params[2].isInput);
  EXPECT_EQ(valuesOf<double>(plan.program.params[2].defaultValue.data), (std::vector{0.5, 2.0}));
  EXPECT_EQ(unzip(good)->at("inputs/0.bin").size(), 16u);
  EXPECT_EQ(plan.program.precision, "f64");
  EXPECT_EQ(plan.program.readPaths, fullPlan().program.readPaths);
  EXPECT_EQ(plan.program.loopLines, (std::vector{3, 0}));
  EXPECT_EQ(plan.largestBuffers, fullPlan().largestBuffers);
  const auto &jump = std::get<JumpStep>(plan.generationSteps[2]);
  EXPECT_TRUE(!jump.when && jump.target == 3 && jump.condition.offsetBytes[1] == 896);
  EXPECT_EQ(plan.optimizationLevel, 0);
  EXPECT_EQ(plan.constants[0].data, fullPlan().constants[0].data);
  EXPECT_EQ(std::get<KernelStep>(plan.initialSteps[0]).arguments[4].space,
            Binding::Space::TrackSlot);
  const auto &best = std::get<LibraryStep>(plan.generationSteps[1]);
  EXPECT_EQ(best.kernel, "topk");
  EXPECT_EQ(best.parameters, (std::vector<int64_t>{3, 2, 0, 1}));
  EXPECT_EQ(best.outputs.at(0).offsetBytes, (std::array<uint64_t, 2>{320, 384}));
  EXPECT_EQ(plan.cpuCode[0].image, fullPlan().cpuCode[0].image);
  EXPECT_EQ(plan.cpuCode[0].entries.at("count").rowGranule, 4);
  EXPECT_EQ(plan.cudaCode->ptx, "// No kernels.");
  EXPECT_EQ(plan.cudaCode->entries.at("count").threadsPerBlock, 64u);
  const CudaCode::Join &join = plan.cudaCode->joins.at(0);
  EXPECT_TRUE(join.name == "both" && join.firstStep == 0 && join.endStep == 2);
}

TEST_F(Bundle, CarriesNoDate) {
  // The time and date in the first member's header: midnight on 1 January 1980.
  EXPECT_EQ(good.substr(10, 4), std::string("\0\0\x21\0", 4));
}

TEST_F(Bundle, RefusesForeignFiles) {
  EXPECT_TRUE(fails(readBundle(path("none.evob")), "none.evob': No such file"));
  EXPECT_TRUE(fails(readBundle(folder), "Is a directory"));
  EXPECT_TRUE(fails(readBytes(""), "not an evoc bundle"));
  EXPECT_TRUE(fails(readBytes("const N = 4"), "not an evoc bundle"));
  EXPECT_TRUE(fails(readEdited("/format", "other"), "not an evoc bundle"));
  ASSERT_TRUE(succeeds(writeZip({{"X.npy", "data"}}, path("a.zip"))));
  EXPECT_TRUE(fails(readBundle(path("a.zip")), "not an evoc bundle"));
  ASSERT_TRUE(succeeds(writeZip({{"plan.json", "{"}}, path("a.zip"))));
  EXPECT_TRUE(fails(readBundle(path("a.zip")), "not valid JSON"));
}

TEST_F(Bundle, RefusesOtherVersions) {
  EXPECT_TRUE(fails(readEdited("/version", bundleVersion + 1), "use a newer evoc"));
  EXPECT_TRUE(fails(readEdited("/numerics_version", numericsVersion + 1), "numerics version"));
}

TEST_F(Bundle, RefusesTruncation) {
  for (size_t length = good.size() - 1; length > 50; length -= 41)
    ASSERT_TRUE(fails(readBytes(good.substr(0, length)), "damaged or cut short")) << length;
}

TEST_F(Bundle, NeverGivesAnotherPlanForAFlippedBit) {
  for (size_t at = 0; at < good.size(); at += 11) {
    std::string damaged = good;
    damaged[at] ^= 1 << at % 8;
    if (Expected<Plan> plan = readBytes(damaged)) {
      ASSERT_TRUE(bytesOf(*plan) == good) << "byte " << at;
    }
  }
}

TEST_F(Bundle, ValidatesEveryPart) {
  using Json = nlohmann::json;
  const std::vector<std::tuple<std::string, Json, std::string>> edits{
      {"/arena_bytes", -1, "plan.json/arena_bytes is not a whole number"},
      {"/arena_bytes", UINT64_MAX, "the arena cannot have"},
      {"/optimization_level", 1, "optimisation level"},
      {"/program", Json::object(), "has no 'source_path'"},
      {"/program/source_path", 3, "wrong type"},
      {"/program/defines", 3, "not an object"},
      {"/program/states", 3, "not an array"},
      {"/program/states/0/name", "a/b", "a state has a name"},
      {"/program/states/0/type/element", "f8", "'f8'"},
      {"/program/states/0/name", "..", "a state has a name"},
      {"/program/precision", "f16", "no precision 'f16'"},
      {"/program/params/2/type/shape", {3}, "the input 'data' does not fit"},
      {"/program/evaluations_offset_bytes", 0, "count of evaluations"},
      {"/program/evaluations_offset_bytes", 24, "count of evaluations"},
      {"/program/evaluations_offset_bytes", 32, "count of evaluations"},
      {"/program/initial_evaluations", 1, "both varies and is fixed"},
      {"/generation_steps/2/target", 4, "goes to step 4 of 3"},
      {"/generation_steps/2/condition/bytes", 0, "needs 1"},
      {"/generation_steps/2/condition/space", "track_slot", "not in the arena"},
      {"/program/states/0/type/shape", {1LL << 32, 1LL << 32}, "impossible shape"},
      {"/program/states/0/type/shape", {2}, "has 4 bytes and needs 8"},
      {"/program/params/1/name", "step", "more than one param"},
      {"/program/params/0/default_bytes", {1}, "not a scalar"},
      {"/program/tracks/0/offset_bytes", 32, "does not fit"},
      {"/program/track_slot_bytes", 20, "track slot cannot"},
      {"/params", Json::array(), "exactly one buffer"},
      {"/params/0/bytes", 2, "needs 4"},
      {"/states/0/odd_offset_bytes", UINT64_MAX - 1, "outside the arena"},
      {"/constants/0/offset_bytes", 1020, "a constant lies outside"},
      {"/constants/0/data", "none.bin", "'none.bin', which is missing"},
      {"/initial_steps/0/kind", "sort", "'sort'"},
      {"/initial_steps/0/name", "other", "no code for x86-64-v3"},
      {"/initial_steps/0/rows", 1LL << 31, "in range"},
      {"/initial_steps/0/arguments/4/bytes", 33, "outside the track slot"},
      {"/generation_steps/1/kernel", "sort", "'best' calls the library kernel 'sort'"},
      {"/generation_steps/1/kernel", "fronts", "has 4 parameters and needs 3"},
      {"/generation_steps/1/parameters/0", 4, "segments of 3 scores, not of 4"},
      {"/generation_steps/1/parameters/1", 4, "4 of 3 scores"},
      {"/generation_steps/1/parameters/1", 0, "0 of 3 scores"},
      {"/generation_steps/1/parameters/1", 3, "has 8 bytes and needs 12"},
      {"/generation_steps/1/parameters/2", 2, "neither 0 nor 1"},
      {"/generation_steps/1/inputs", Json::array(), "1 to 4 segments"},
      {"/generation_steps/1/outputs", Json::array(), "one output"},
      {"/generation_steps/1/inputs/0/bytes", 13, "within a score"},
      {"/generation_steps/1/inputs/0/odd_offset_bytes", 258, "misaligned"},
      {"/generation_steps/1/outputs/0/bytes", 1024, "outside the arena"},
      {"/generation_steps/1/scratch/bytes", 303, "needs 304"},
      {"/generation_steps/1/scratch/even_offset_bytes", 513, "misaligned"},
      {"/cpu_code/0/entries/count/offset_bytes", 4096, "impossible entry"},
      {"/cpu_code/0/entries/count/row_granule", 0, "impossible entry"},
      {"/cuda_code/entries", Json::object(), "no code for CUDA"},
      {"/cuda_code/joins/0/first_step", 1, "cannot share a launch"},
      {"/cuda_code/joins/0/first_step", UINT32_MAX, "cannot share a launch"},
      {"/cuda_code/joins/0/end_step", 3, "cannot share a launch"},
      {"/cuda_code/joins/0/end_step", 4, "cannot share a launch"},
      {"/cuda_code/joins/0/blocks", 0, "launch size"},
      {"/cuda_code/entries/count/threads_per_block", 2048, "launch size"}};
  for (const auto &[pointer, value, complaint] : edits)
    EXPECT_TRUE(fails(readEdited(pointer, value), complaint)) << pointer;
}

TEST_F(Bundle, RefusesJoinsThatOverlap) {
  Plan plan = fullPlan();
  plan.cudaCode->joins.push_back(plan.cudaCode->joins.front());
  EXPECT_TRUE(fails(writeBundle(plan, path("other.evob")), "cannot share a launch"));
}

TEST_F(Bundle, NeedsEveryFieldFromVersion2On) {
  const nlohmann::json binding{
      {"space", "arena"}, {"even_offset_bytes", 0}, {"odd_offset_bytes", 0}, {"bytes", 4}};
  EXPECT_TRUE(fails(readEdited("/params/0", binding), "has no 'row_bytes'"));
}

class BundleOfVersion1 : public Bundle {
  void SetUp() override {
    Bundle::SetUp();
    good = readFile(EVOC_SOURCE_DIR "/tests/programs/stored/steps-v1.evob");
  }
};

TEST_F(BundleOfVersion1, BecomesWhatTheSameCompilerWroteAsVersion2) {
  const Plan plan = readBytes(good).value();
  EXPECT_EQ(bytesOf(plan),
            bytesOf(readBundle(EVOC_SOURCE_DIR "/tests/programs/stored/steps-v2.evob").value()));
  std::string ranges;
  for (const CudaCode::Join &join : plan.cudaCode->joins)
    ranges += fmt::format("{}-{} ", join.firstStep, join.endStep);
  EXPECT_EQ(ranges, "0-5 6-8 9-12 15-18 ");
}

TEST_F(BundleOfVersion1, KeepsAnEntryThatTakesBases) {
  const Plan plan =
      readEdited("/cuda_code/entries/gen7_X",
                 {{"base_blocks", 7}, {"threads_per_block", 64}, {"takes_bases", true}})
          .value();
  const CudaCode::Entry &entry = plan.cudaCode->entries.at("gen7_X");
  EXPECT_TRUE(entry.takesBases && entry.blocks == 7);
}

TEST_F(BundleOfVersion1, IsRefusedIfDamaged) {
  using Json = nlohmann::json;
  const std::string joined = "/cuda_code/entries/gen6_topk_joined/steps";
  const std::vector<std::tuple<std::string, Json, std::string>> edits{
      {"/program", 3, "is damaged: in plan.json"},
      {"/generation_steps", 3, "not an array"},
      {"/generation_steps/1", {{"kind", "topk"}}, "'segments' not found"},
      {"/generation_steps/1/k", -1, "not a whole number"},
      {"/generation_steps/1/k", 49, "49 of 48 scores"},
      {"/generation_steps/1/score_type", "bool", "neither f32 nor int"},
      {"/generation_steps/5/enough", 49, "impossible sizes"},
      {"/generation_steps/5/objectives", 3, "has 384 bytes and needs 576"},
      {joined, Json::array({"gen7_X", "gen6_topk"}), "cannot share a launch"},
      {joined, Json::array({"gen6_topk"}), "cannot share a launch"}};
  for (const auto &[pointer, value, complaint] : edits)
    EXPECT_TRUE(fails(readEdited(pointer, value), complaint)) << pointer;
}

TEST_F(Bundle, NeverReplacesItsSource) {
  Plan plan = counterPlan();
  plan.program.sourcePath = path("good.evob");
  EXPECT_TRUE(fails(writeBundle(plan, path("./good.evob")), "would overwrite the program"));
  plan.program.readPaths = {std::exchange(plan.program.sourcePath, "")};
  EXPECT_TRUE(fails(writeBundle(plan, path("./good.evob")), "which the program reads"));
}

} // namespace
} // namespace evoc::test
