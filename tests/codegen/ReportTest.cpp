// The search for a kernel at fault, and the listings of the page.
#include "compiler/Pipeline.h"
#include "compiler/codegen/cpu/CpuCodegen.h"
#include "compiler/reference/ReferenceExecutor.h"
#include "compiler/report/Culprit.h"
#include "compiler/report/Listings.h"
#include "runtime/cpu/CpuExecutor.h"
#include "runtime/plan/Params.h"

#include <gmock/gmock.h>

namespace evoc::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

std::shared_ptr<const Graph> example(std::string_view name) {
  return readProgram(fmt::format(EVOC_SOURCE_DIR "/examples/{}.evo", name), {.defines = {"N=140"}})
      .value();
}

Expected<std::unique_ptr<Executor>> onOneThread(std::shared_ptr<const Plan> plan) {
  return createCpuExecutor(std::move(plan), {1, ""});
}

class Culprit : public testing::TestWithParam<int> {
protected:
  void compile(const Kernels &kernels) {
    params = *resolveParams(kernels.graph->info, {});
    const Targets targets{.processors = {*codegen::findProcessor("")}, .cuda = true};
    suspect = {kernels.graph, generateCode(kernels, targets).value(), onOneThread, 5, params};
  }

  std::vector<Tensor> params;
  report::Suspect suspect;
};

TEST_P(Culprit, IsTheKernelWithAPlantedFault) {
  Kernels kernels = lowerToKernels(example("ga"), GetParam()).value();
  std::string planted;
  kernels.program().getGenerationPhase().walk([&](kernel::DrawOp draw) {
    if (draw.getDistribution() != evo::Distribution::Normal)
      return;
    draw.setSite(draw.getSite() + 100);
    planted = draw->getParentOfType<kernel::RowsOp>().getName();
  });
  compile(kernels);
  // The search cuts the generation short of its joined launches.
  EXPECT_EQ(suspect.plan->cudaCode->joins.empty(), GetParam() == 0);

  std::unique_ptr<Executor> faulty = onOneThread(suspect.plan).value();
  const std::array others{faulty.get()};
  const Difference difference = compareExecutors(*reference::createExecutor(suspect.graph).value(),
                                                 others, suspect.seed, params, 3)
                                    .value()
                                    .differences.at(0)
                                    .value();
  EXPECT_EQ(difference.generation, 1U);
  EXPECT_EQ(difference.name, "X");

  // X is stored by a later kernel, which is sound.
  const report::Culprit culprit = report::findCulprit(suspect, difference.before).value().value();
  EXPECT_THAT(culprit.kernels, ElementsAre(planted));
  EXPECT_THAT(culprit.lines, Contains(20));
  EXPECT_THAT(culprit.fusedLines, Contains(9));
  EXPECT_NE(culprit.mismatch.expected, culprit.mismatch.actual);
}

TEST_P(Culprit, IsNoKernelOfASoundProgram) {
  for (std::string_view name : {"ga", "de", "pso", "openes", "cartpole", "tsp"}) {
    compile(lowerToKernels(example(name), GetParam()).value());
    std::unique_ptr<Executor> executor = onOneThread(suspect.plan).value();
    ASSERT_TRUE(executor->start(suspect.seed, params, {}));
    Snapshot first;
    for (size_t state = 0; state < suspect.graph->info.states.size(); ++state)
      first.states.push_back(executor->readState(state).value());
    EXPECT_FALSE(report::findCulprit(suspect, std::nullopt).value()) << name;
    EXPECT_FALSE(report::findCulprit(suspect, first).value()) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(AtLevel, Culprit, testing::Values(0, 2));

std::vector<std::string> instructionsOf(llvm::StringRef assembly) {
  std::vector<std::string> instructions;
  for (const auto &[name, lines] : report::listFunctions(assembly))
    for (const report::ListingLine &line : lines)
      instructions.push_back(line.text);
  return instructions;
}

TEST(Listings, ShowTheCodeThatRuns) {
  const codegen::Processor processor = *codegen::findProcessor("");
  for (std::string_view name : {"ga", "cartpole"}) {
    Kernels kernels = scheduleForCpu(lowerToKernels(example(name), 2).value(), processor).value();
    auto list = [&](codegen::Output output) {
      return instructionsOf(codegen::printCpuCode(kernels.program(), processor, output).value());
    };
    const std::vector<std::string> plain = list(codegen::Output::Assembly);
    EXPECT_GT(plain.size(), 100U);
    EXPECT_EQ(list(codegen::Output::AnnotatedAssembly), plain) << name;
  }
}

} // namespace
} // namespace evoc::test
