#include "compiler/codegen/MachineCode.h"

#include "compiler/codegen/ExactSelects.h"
#include "compiler/codegen/HalfProducts.h"
#include "compiler/codegen/MaskedStores.h"
#include "compiler/codegen/Outlining.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

namespace evoc::codegen {

// The code comes vectorised and unrolled as it should be, so the rest of -O2 would only take time.
// Nothing here may introduce a call to a library, as the loop idiom pass would.
constexpr llvm::StringLiteral valueCleanUp =
    "function(lower-expect,sroa,early-cse,instcombine<no-verify-fixpoint>)";
constexpr llvm::StringLiteral flowCleanUp =
    "function(simplifycfg,loop-mssa(loop-rotate,licm),early-cse,simplifycfg,adce),globaldce";

// On a GPU, work that moves into the branch that needs it saves registers.
constexpr llvm::StringLiteral sinking = "function(sink)";

constexpr llvm::StringLiteral hastyCleanUp = "function(lower-expect,early-cse)";

static std::unique_ptr<llvm::TargetMachine> createTargetMachine(const Machine &machine) {
  static std::once_flag once;
  std::call_once(once, [] {
    // It would move chains past a branch one after the other, and so undo their interleaving.
    llvm::cl::getRegisteredOptions().lookup("instcombine-code-sinking")->addOccurrence(0, "", "0");
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  llvm::Triple triple(machine.triple);
  std::string error;
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(
              triple, machine.cpu, machine.features, options, llvm::Reloc::PIC_, std::nullopt,
              machine.isHasty ? llvm::CodeGenOptLevel::None : llvm::CodeGenOptLevel::Default));
}

static void optimize(llvm::Module &module, llvm::TargetMachine &target, llvm::StringRef pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager cycles;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&target);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(cycles);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, cycles, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

Expected<std::string> emitMachineCode(llvm::Module &module, const Machine &machine, Output output) {
  std::unique_ptr<llvm::TargetMachine> target = createTargetMachine(machine);
  module.setTargetTriple(target->getTargetTriple());
  module.setDataLayout(target->createDataLayout());
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.setDoesNotThrow();
    for (const auto &[name, value] : machine.attributes)
      function.addFnAttr(name, value);
  }
  optimize(module, *target, machine.isHasty ? hastyCleanUp : valueCleanUp);
  if (!machine.isHasty) {
    // LLVM neither schedules PTX nor gives it registers, and a call would cost a GPU far more.
    const bool isForCpu = !target->getTargetTriple().isNVPTX();
    if (isForCpu)
      outlineLongFunctions(module);
    else
      optimize(module, *target, sinking);
    optimize(module, *target, flowCleanUp);
    if (isForCpu)
      llvm::for_each(module, fenceLongBlocks);
  }
  llvm::for_each(module, storeLoneLanesAsScalars);
  llvm::for_each(module, hideMinimaAndMaxima);
  if (target->getTargetTriple().isX86())
    llvm::for_each(module, markHalfProducts);

  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  if (output == Output::LlvmIr) {
    module.print(stream, nullptr);
    return std::string(bytes);
  }
  llvm::legacy::PassManager passes;
  auto fileType = output == Output::Object ? llvm::CodeGenFileType::ObjectFile
                                           : llvm::CodeGenFileType::AssemblyFile;
  if (target->addPassesToEmitFile(passes, stream, nullptr, fileType))
    return runFailure("internal error: LLVM cannot write code for {}", machine.triple);
  passes.run(module);
  return std::string(bytes);
}

} // namespace evoc::codegen
