#include "compiler/Pipeline.h"

#include "compiler/CudaCandidates.h"
#include "compiler/PlanBuilder.h"
#include "compiler/codegen/cpu/CpuCodegen.h"
#include "compiler/codegen/cuda/CudaCodegen.h"
#include "compiler/frontend/Frontend.h"
#include "compiler/transforms/Passes.h"
#include "runtime/support/Files.h"
#include "runtime/support/MemoryText.h"

#include <llvm/ADT/StringExtras.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Transforms/Passes.h>

namespace evoc {

using namespace transforms;

static void addLowering(mlir::OpPassManager &passes, bool optimizes, const Lowering &lowering) {
  auto add = [&](bool isWanted, std::unique_ptr<mlir::Pass> pass) {
    if (isWanted)
      passes.addPass(std::move(pass));
  };
  constexpr bool always = true;
  // A GPU's driver gives every thread a stack of 1 KiB, which sums and spills need a part of.
  const int64_t localBytes = lowering.memoryLimit.coversStacks ? 512 : kernel::usualLocalBytes;
  // Some passes need more memory, and the ranks cannot share their kernels by rows.
  const bool mayRearrange =
      optimizes && !lowering.isSharded && lowering.memoryLimit.bytes == UINT64_MAX;

  // Flatten the graph. A pass that knows a composite by its name comes before they are expanded.
  add(lowering.isSharded, createShardObjectivesPass());
  add(always, createInlineRolesPass());
  add(always, createInlineObservePass());
  add(optimizes, createMarkUniqueScattersPass());
  add(always, createExpandCompositesPass());
  add(optimizes, createChainBranchesPass());
  add(optimizes, createPruneRegionsPass());
  add(optimizes, createSpeculateBranchesPass());
  add(optimizes, createUnrollAccumulationsPass());
  add(always, createBatchMapsPass({.sharesScatters = mayRearrange}));
  add(always, createExpandScansPass());

  // Do less.
  add(optimizes, createNarrowProductsPass());
  add(optimizes, createHoistInvariantsPass());
  add(optimizes, createSimplifyPass());
  add(optimizes, mlir::createCSEPass());
  add(optimizes, createPruneRegionsPass());
  add(optimizes, createNarrowSortsPass());
  add(optimizes, createFillLazilyPass());

  // Suit the work to the workers.
  add(always, createPackExternsPass());
  add(optimizes, createOpenMapsPass({.onlySingleRows = lowering.isSharded}));
  add(optimizes, createConfineLoopsPass());
  add(mayRearrange, createShareScattersPass());
  add(mayRearrange, createTileProductsPass());
  add(always, createSplitReductionsPass({.onlyTooLong = !optimizes}));
  add(optimizes, createPackOperandsPass());
  add(optimizes && !lowering.isSharded, createSkipIdleRowsPass());
  add(always, createLowerCountedLoopsPass());
  add(optimizes, createPruneRegionsPass());
  add(optimizes, mlir::createCSEPass());

  // Make kernels, and place their buffers.
  constexpr int64_t spareBytes = 64 << 20;
  add(always, createFusePass({.unfused = !optimizes,
                              .localBytes = localBytes,
                              .spareBytes = mayRearrange ? spareBytes : 0,
                              .probes = lowering.hasProbes}));
  add(optimizes, createMergeSweepsPass());
  add(optimizes, createUpdateInPlacePass());
  add(optimizes, createFeedExternsPass());
  add(optimizes, createRecycleTemporariesPass());
  add(always, createPlanArenaPass({.reuse = optimizes}));
  add(optimizes, createChunkRowsPass({.limitBytes = lowering.memoryLimit.bytes}));
}

static Expected<void> runPasses(mlir::ModuleOp module,
                                llvm::function_ref<void(mlir::OpPassManager &)> addPasses) {
  mlir::PassManager passes(module->getName(), mlir::PassManager::Nesting::Implicit);
  addPasses(passes);
  if (mlir::failed(passes.run(module)))
    return runFailure("internal error: a pass left the program in an invalid form");
  return {};
}

static Expected<Kernels> scheduled(const Kernels &kernels,
                                   llvm::function_ref<void(mlir::OpPassManager &)> addPasses) {
  Kernels copy{kernels.graph, kernels.module.get().clone(), kernels.optimizationLevel};
  EVOC_TRY(runPasses(*copy.module, addPasses));
  return copy;
}

Expected<Kernels> scheduleForCpu(const Kernels &kernels, const codegen::Processor &processor) {
  return scheduled(kernels, [&](mlir::OpPassManager &passes) {
    passes.addPass(
        createScheduleCpuPass({.lanes = processor.lanes, .doublesDraws = processor.doublesDraws}));
  });
}

Expected<Kernels> scheduleForCuda(const Kernels &kernels, const std::string &way) {
  return scheduled(kernels, [&](mlir::OpPassManager &passes) {
    passes.addPass(createScheduleCudaPass({.way = way}));
    passes.addPass(createStageProductsPass());
    if (way.empty())
      passes.addPass(createJoinLaunchesPass());
  });
}

Expected<Kernels> scheduleForOneBlock(const Kernels &kernels) {
  return scheduled(
      kernels, [](mlir::OpPassManager &passes) { passes.addPass(createScheduleOneBlockPass()); });
}

static Expected<std::shared_ptr<const Graph>>
translate(const std::string &path, std::string_view text, const SourceOptions &options) {
  Expected<std::shared_ptr<Graph>> graph = frontend::buildGraph(path, text, options);
  EVOC_TRY(graph);
  EVOC_TRY(runPasses(*(*graph)->module,
                     [](mlir::OpPassManager &passes) { passes.addPass(createLiftExternsPass()); }));
  return *graph;
}

Expected<std::shared_ptr<const Graph>> readProgram(const std::string &path,
                                                   const SourceOptions &options) {
  Expected<std::string> text =
      readFile(path == "-" ? "/dev/stdin" : path, frontend::mostSourceBytes);
  EVOC_TRY(text);
  if (text->starts_with("PK\3\4"))
    return badInput("{} is an archive, not Evo source; run a bundle with evo-run", path);
  return translate(path == "-" ? "<source>" : path, *text, options);
}

Expected<std::shared_ptr<const Graph>> rereadProgram(const Graph &graph, uint32_t witnessedCheck) {
  SourceOptions options = graph.options;
  options.witnessedCheck = witnessedCheck;
  return translate(graph.info.sourcePath, llvm::join(graph.sourceLines, "\n"), options);
}

static Expected<void> checkFits(const Kernels &kernels, MemoryLimit limit) {
  kernel::ProgramOp program = kernels.program();
  if (*program.getArenaBytes() <= limit.bytes || !limit.isStrict)
    return {};
  return badInput(
      "{}{}",
      describeTightLimit(*program.getArenaBytes(), limit.bytes, nameLargestBuffers(program)),
      kernels.optimizationLevel == 0
          ? "\nnote: -O0 keeps a whole buffer for every op; -O2 needs far less"
          : "");
}

Expected<Kernels> lowerToKernels(std::shared_ptr<const Graph> graph, int optimizationLevel,
                                 Lowering lowering) {
  mlir::OwningOpRef<mlir::ModuleOp> module = graph->module.get().clone();
  EVOC_TRY(runPasses(*module, [&](mlir::OpPassManager &passes) {
    addLowering(passes, optimizationLevel > 0, lowering);
  }));
  Kernels kernels{std::move(graph), std::move(module), optimizationLevel};
  EVOC_TRY(checkFits(kernels, lowering.memoryLimit));
  return kernels;
}

Expected<std::shared_ptr<Plan>> generateCode(const Kernels &kernels, const Targets &targets) {
  Plan plan = buildPlan(kernels.program(), kernels.graph->info);
  plan.optimizationLevel = kernels.optimizationLevel;
  for (const codegen::Processor &processor : targets.processors) {
    const Expected<Kernels> forCpu = scheduleForCpu(kernels, processor);
    EVOC_TRY(forCpu);
    Expected<CpuCode> code = codegen::generateCpuCode(forCpu->program(), processor);
    EVOC_TRY(code);
    plan.cpuCode.push_back(std::move(*code));
  }
  if (targets.cuda) {
    const Expected<CudaCandidates> forCuda = findCudaCandidates(kernels, targets.hasAllVariants);
    EVOC_TRY(forCuda);
    Expected<CudaCode> code = codegen::generateCudaCode(forCuda->schedules, kernels.graph->info);
    EVOC_TRY(code);
    plan.cudaCode = std::move(*code);
  }
  return std::make_shared<Plan>(std::move(plan));
}

Expected<std::shared_ptr<Plan>> compile(std::shared_ptr<const Graph> graph, int optimizationLevel,
                                        const Targets &targets) {
  Expected<Kernels> kernels = lowerToKernels(std::move(graph), optimizationLevel, targets.lowering);
  EVOC_TRY(kernels);
  return generateCode(*kernels, targets);
}

} // namespace evoc
