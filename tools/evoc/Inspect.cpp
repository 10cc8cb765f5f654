// evoc inspect.
#include "compiler/Pipeline.h"
#include "compiler/codegen/cpu/CpuCodegen.h"
#include "compiler/codegen/cuda/CudaCodegen.h"
#include "compiler/report/Inspection.h"
#include "compiler/transforms/Passes.h"
#include "runtime/support/Files.h"
#include "tools/evoc/Loading.h"

namespace evoc {

static std::string printModule(mlir::ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream(text) << module << '\n';
  return text;
}

static Expected<std::string> printForCpu(const Kernels &plain, const codegen::Processor &processor,
                                         const std::string &stage) {
  Expected<Kernels> kernels = scheduleForCpu(plain, processor);
  EVOC_TRY(kernels);
  if (stage == "schedule")
    return printModule(*kernels->module);
  return codegen::printCpuCode(kernels->program(), processor,
                               stage == "asm" ? codegen::Output::Assembly
                                              : codegen::Output::LlvmIr);
}

/// The launches' code; or one of the other modules, if the schedule names it.
static Expected<std::string> printForCuda(const Kernels &plain, const std::string &stage,
                                          llvm::StringRef schedule) {
  const bool isOneBlock = schedule == "launches=block";
  llvm::StringRef way =
      llvm::is_contained({"estimated", "launches=joined", "launches=apart"}, schedule) ? ""
                                                                                       : schedule;
  if (!isOneBlock && !way.empty() &&
      !(way.consume_front("rows=") && llvm::is_contained({"thread", "warp", "block"}, way)))
    return badInput("with --emit, --cuda-schedule takes just one launches=WAY or rows=WAY");
  Expected<Kernels> kernels = scheduleForCuda(plain, isOneBlock ? "" : way.str());
  EVOC_TRY(kernels);
  Expected<Kernels> oneBlock = isOneBlock ? scheduleForOneBlock(plain) : Kernels();
  EVOC_TRY(oneBlock);
  if (isOneBlock && oneBlock->program().getUnfit())
    return badInput("one block cannot be the whole run: {}", oneBlock->program().getUnfit()->str());
  if (stage == "schedule")
    return printModule(*(isOneBlock ? oneBlock : kernels)->module);
  return codegen::generateCudaCode(
             {.usual = kernels->program(), .oneBlock = isOneBlock ? oneBlock->program() : nullptr},
             plain.graph->info)
      .map([](const CudaCode &code) { return code.wholeRun ? code.wholeRun->ptx : code.ptx; });
}

static Expected<std::string> describeKernels(const Kernels &kernels,
                                             const codegen::Processor &processor,
                                             const CommandOptions &options) {
  const std::string &target = options.run.target, &pagePath = options.inspect.pagePath;
  if (!pagePath.empty()) {
    EVOC_TRY(checkDistinctFiles({options.path}, {pagePath}, kernels.graph->info.readPaths));
    EVOC_TRY(checkReplaceable(pagePath));
    if (options.run.json && isStandardOutput(pagePath))
      return badInput("--json needs standard output to itself; give --html a file");
  }
  Expected<report::Inspection> inspection =
      report::inspect(kernels, {target == "cuda" ? nullptr : &processor,
                                target == "cpu" ? "" : options.inspect.architecture,
                                !pagePath.empty(), options.run.cudaSchedule});
  EVOC_TRY(inspection);
  if (!pagePath.empty())
    EVOC_TRY(replaceFile(pagePath, report::formatPage(*inspection)));
  if (options.run.json)
    return report::formatJson(*inspection);
  return pagePath.empty() ? report::formatText(*inspection) : "";
}

static Expected<std::string> describe(const CommandOptions &options) {
  Expected<codegen::Processor> processor = codegen::findProcessor(options.run.cpu);
  EVOC_TRY(processor);
  Expected<std::shared_ptr<const Graph>> graph = loadProgram(options);
  EVOC_TRY(graph);
  const std::string &stage = options.inspect.stage;
  if (stage == "evo") {
    mlir::OwningOpRef<mlir::ModuleOp> module = (*graph)->module.get().clone();
    transforms::eraseDeadOps(*module);
    return printModule(*module);
  }

  Expected<Kernels> kernels =
      lowerToKernels(*graph, options.level(), loweringOf(options, options.run.target == "cuda"));
  EVOC_TRY(kernels);
  if (stage == "kernel")
    return printModule(*kernels->module);
  if (stage == "ptx" || (stage == "schedule" && options.run.target == "cuda"))
    return printForCuda(*kernels, stage, options.run.cudaSchedule);
  if (!stage.empty())
    return printForCpu(*kernels, *processor, stage);
  return describeKernels(*kernels, *processor, options);
}

int inspectCommand(const CommandOptions &options) {
  Expected<std::string> text = describe(options);
  return text ? printResult(*text) : reportError(text.error());
}

} // namespace evoc
