#include "compiler/Pipeline.h"

#include "compiler/PlanBuilder.h"
#include "compiler/codegen/cpu/CpuCodegen.h"
#include "compiler/codegen/cuda/CudaCodegen.h"
#include "compiler/frontend/Frontend.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Work.h"
#include "compiler/transforms/fusion/Probes.h"
#include "runtime/MemoryText.h"
#include "runtime/formats/Files.h"

#include <mlir/IR/Verifier.h>
#include <mlir/Pass/PassManager.h>

namespace evoc {

static std::vector<llvm::StringRef> passesAt(int optimizationLevel) {
  if (optimizationLevel == 0)
    return {"inline-roles",
            "inline-observe",
            "batch-maps",
            "pack-externs",
            "split-long-reductions",
            "lower-unfused",
            "plan-arena-without-reuse"};
  return {// Flatten the graph.
          "inline-roles", "inline-observe", "prune-regions", "speculate-branches", "batch-maps",
          // Do less.
          "narrow-products", "hoist-invariants", "simplify", "cse", "prune-regions",
          // Suit the work to the workers.
          "pack-externs", "confine-loops", "split-reductions", "pack-operands", "prune-regions",
          "cse",
          // Make kernels, and place their buffers.
          "fuse", "merge-sweeps", "update-in-place", "feed-externs", "plan-arena"};
}

Expected<std::shared_ptr<const Graph>> readProgram(const std::string &path,
                                                   const SourceOptions &options) {
  Expected<std::string> text =
      readFile(path == "-" ? "/dev/stdin" : path, frontend::mostSourceBytes);
  EVOC_TRY(text);
  if (text->starts_with("PK\3\4"))
    return badInput("{} is an archive, not Evo source; run a bundle with evo-run", path);
  Expected<std::shared_ptr<Graph>> graph =
      frontend::buildGraph(path == "-" ? "<source>" : path, *text, options);
  EVOC_TRY(graph);
  transforms::liftExterns((*graph)->program());
  return *graph;
}

static Expected<void> fitMemory(const Kernels &kernels, MemoryLimit limit) {
  kernel::ProgramOp program = kernels.program();
  if (*program.getArenaBytes() <= limit.bytes)
    return {};
  if (kernels.optimizationLevel > 0)
    transforms::chunkRows(program, limit.bytes, codegen::largestRowGranule);
  if (mlir::failed(mlir::verify(program)))
    return runFailure("internal error: the chunks do not fit the kernels");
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
  mlir::PassManager passes(graph->context.get());
  if (lowering.isSharded)
    passes.addPass(transforms::createPass("shard-objectives"));
  for (llvm::StringRef name : passesAt(optimizationLevel))
    passes.addPass(transforms::createPass(name));
  mlir::OwningOpRef<mlir::ModuleOp> module = graph->module.get().clone();
  if (lowering.hasProbes)
    module->getBody()->front().setAttr(transforms::probedAttribute,
                                       mlir::UnitAttr::get(graph->context.get()));
  if (lowering.memoryLimit.coversStacks)
    (*module)->setAttr(transforms::smallStacksAttribute, mlir::UnitAttr::get(graph->context.get()));
  if (mlir::failed(passes.run(*module)))
    return runFailure("internal error: a pass left the program in an invalid form");
  Kernels kernels{std::move(graph), std::move(module), optimizationLevel};
  EVOC_TRY(fitMemory(kernels, lowering.memoryLimit));
  return kernels;
}

Expected<std::shared_ptr<const Plan>> generateCode(const Kernels &kernels, const Targets &targets) {
  Plan plan = buildPlan(kernels.program(), kernels.graph->info);
  plan.optimizationLevel = kernels.optimizationLevel;
  for (const codegen::Processor &processor : targets.processors) {
    Expected<CpuCode> code = codegen::generateCpuCode(kernels.program(), processor);
    EVOC_TRY(code);
    plan.cpuCode.push_back(std::move(*code));
  }
  if (targets.cuda) {
    Expected<CudaCode> code = codegen::generateCudaCode(kernels.program(), kernels.graph->info);
    EVOC_TRY(code);
    plan.cudaCode = std::move(*code);
  }
  return std::make_shared<const Plan>(std::move(plan));
}

Expected<std::shared_ptr<const Plan>> compile(std::shared_ptr<const Graph> graph,
                                              int optimizationLevel, const Targets &targets) {
  Expected<Kernels> kernels = lowerToKernels(std::move(graph), optimizationLevel, targets.lowering);
  EVOC_TRY(kernels);
  return generateCode(*kernels, targets);
}

} // namespace evoc
