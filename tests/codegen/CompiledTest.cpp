// Properties of compiled programs that the command line cannot show.
#include "compiler/Pipeline.h"
#include "compiler/frontend/Frontend.h"
#include "compiler/reference/ReferenceExecutor.h"
#include "runtime/check/Comparison.h"
#include "runtime/cpu/CpuExecutor.h"
#include "runtime/plan/Params.h"
#include "tests/runtime/CountedAllocations.h"
#include "tests/runtime/Helpers.h"

namespace evoc::test {
namespace {

std::shared_ptr<const Graph> referenceCase(int rows, int genes) {
  return readProgram(EVOC_SOURCE_DIR "/examples/ga.evo",
                     {.defines = {fmt::format("N={}", rows), fmt::format("D={}", genes)}})
      .value();
}

std::shared_ptr<const Graph> graphOf(std::string_view source) {
  return frontend::buildGraph("a.evo", source, {}).value();
}

std::unique_ptr<Executor>
compile(std::shared_ptr<const Graph> graph, int level = 2,
        const codegen::Processor &processor = *codegen::findProcessor("")) {
  Kernels kernels = lowerToKernels(std::move(graph), level).value();
  return createCpuExecutor(generateCode(kernels, {{processor}}).value(), {2, ""}).value();
}

std::optional<Difference> compare(const std::shared_ptr<const Graph> &graph, Executor &executor) {
  std::array others{&executor};
  return compareExecutors(*reference::createExecutor(graph).value(), others, /*seed=*/5,
                          *resolveParams(graph->info, {}), /*generations=*/4)
      .value()
      .differences.at(0);
}

TEST(Compiled, AGenerationAllocatesNothing) {
  std::unique_ptr<Executor> executor = compile(referenceCase(4096, 128));
  uint32_t seen = 0;
  TrackSink sink = [&](uint32_t, std::span<const std::byte>) { ++seen; };
  ASSERT_TRUE(succeeds(executor->start(0, *resolveParams(executor->program(), {}), sink)));
  const uint64_t before = allocations;
  ASSERT_GT(before, 0U);
  ASSERT_TRUE(executor->advance(20, sink));
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(seen, 21U);
}

// LLVM splits the vectors in two, so what is written for AVX-512 is tested where there is none.
TEST(Compiled, SixteenLanesGiveTheSameBits) {
  for (auto [rows, genes] :
       {std::pair{1, 1}, {131, 5}, {67, 30}, {30, 131}, {70, 128}, {5, 1000}}) {
    for (int level : {0, 2}) {
      std::shared_ptr<const Graph> graph = referenceCase(rows, genes);
      auto difference = compare(graph, *compile(graph, level, {"x86-64-v3", "x86-64-v3", 16}));
      EXPECT_FALSE(difference) << rows << " x " << genes << ": " << difference->place;
    }
  }
}

std::string describe(std::string_view expected, std::string_view actual) {
  std::optional<Difference> found = compare(graphOf(expected), *compile(graphOf(actual)));
  return found ? fmt::format("{} {}: {} {}", found->generation, found->place, found->expected,
                             found->actual)
               : "same";
}

TEST(Comparison, FindsTheFirstElementThatParts) {
  constexpr std::string_view start = "state X = zeros([3, 4])\ngeneration { X = X + ";
  EXPECT_EQ(describe(fmt::format("{}1 }}", start),
                     fmt::format("{}1 + (reshape(arange(12), [3, 4]) > 5 and gen == 3) }}", start)),
            "3 X[1, 2]: 3.0 4.0");
  EXPECT_EQ(describe("track t = gen", "track t = minimum(gen, 3)"), "4 t: 4 3");
}

TEST(Comparison, TellsZerosApartAndNotNans) {
  EXPECT_EQ(describe("state x = 0.0", "state x = -0.0"), "0 x: 0.0 -0.0");
  EXPECT_EQ(describe("state x = nan", "state x = -nan"), "same");
}

TEST(Comparison, FindsAFaultOnOneSide) {
  EXPECT_EQ(describe("track t = 0 // (gen - 9)", "track t = 0 // (gen - 2)"),
            "2 the end of the run: it goes on line 1: integer division by zero");
}

} // namespace
} // namespace evoc::test
