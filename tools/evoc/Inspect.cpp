// evoc inspect.
#include "compiler/Pipeline.h"
#include "compiler/codegen/cpu/CpuCodegen.h"
#include "compiler/codegen/cuda/CudaCodegen.h"
#include "compiler/report/Inspection.h"
#include "compiler/transforms/Passes.h"
#include "tools/evoc/Commands.h"

namespace evoc {

static std::string printModule(mlir::ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream(text) << module << '\n';
  return text;
}

static Expected<std::string> describe(const CommandOptions &options) {
  Expected<codegen::Processor> processor = codegen::findProcessor(options.run.cpu);
  EVOC_TRY(processor);
  Expected<std::shared_ptr<const Graph>> graph = loadProgram(options);
  EVOC_TRY(graph);
  const std::string &stage = options.stage;
  if (stage == "evo") {
    mlir::OwningOpRef<mlir::ModuleOp> module = (*graph)->module.get().clone();
    transforms::eraseDeadOps(*module);
    return printModule(*module);
  }

  Expected<Kernels> kernels = lowerToKernels(*graph, options.level());
  EVOC_TRY(kernels);
  if (stage == "kernel")
    return printModule(*kernels->module);
  if (stage == "llvm" || stage == "asm")
    return codegen::printCpuCode(kernels->program(), *processor,
                                 stage == "asm" ? codegen::Output::Assembly
                                                : codegen::Output::LlvmIr);
  if (stage == "ptx")
    return codegen::generateCudaCode(kernels->program()).map([](const CudaCode &code) {
      return code.ptx;
    });
  report::Inspection inspection = report::inspect(*kernels, *processor);
  return options.run.json ? report::formatJson(inspection) : report::formatText(inspection);
}

int inspectCommand(const CommandOptions &options) {
  Expected<std::string> text = describe(options);
  return text ? printResult(*text) : reportError(text.error());
}

} // namespace evoc
