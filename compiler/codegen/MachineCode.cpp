#include "compiler/codegen/MachineCode.h"

#include "compiler/codegen/ExactSelects.h"
#include "compiler/codegen/HalfProducts.h"
#include "compiler/codegen/MaskedStores.h"
#include "compiler/codegen/Outlining.h"

#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>
#include <shared_mutex>

namespace evoc::codegen {

// The code comes vectorised and unrolled as it should be, so the rest of -O2 would only take time.
// Nothing here may introduce a call to a library, as the loop idiom pass would.
constexpr llvm::StringLiteral valueCleanUp =
    "function(lower-expect,sroa,early-cse,instcombine<no-verify-fixpoint>)";
constexpr llvm::StringLiteral flowCleanUp =
    "function(simplifycfg,loop-mssa(loop-rotate,licm),early-cse,simplifycfg,adce),globaldce";

// On a GPU, a small local that a short loop indexes would lie in memory, and not in registers.
constexpr llvm::StringLiteral shortLoops =
    "function(loop(indvars,loop-unroll-full),sroa,early-cse,instsimplify,simplifycfg,adce)";

constexpr llvm::StringLiteral hastyCleanUp = "function(lower-expect,early-cse)";

static std::unique_ptr<llvm::TargetMachine> createTargetMachine(const Machine &machine) {
  static std::once_flag once;
  std::call_once(once, [] {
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

/// InstCombine moves work into the branch that needs it. That saves a GPU's registers, but undoes a
/// CPU's interleaving of chains; and LLVM has one switch for the whole process.
static void cleanUpValues(llvm::Module &module, llvm::TargetMachine &target) {
  static llvm::cl::Option *const sinking = [] {
    llvm::cl::Option *option = llvm::cl::getRegisteredOptions().lookup("instcombine-code-sinking");
    option->addOccurrence(0, "", "0");
    return option;
  }();
  static std::shared_mutex mutex;
  if (!target.getTargetTriple().isNVPTX()) {
    const std::shared_lock lock(mutex);
    return optimize(module, target, valueCleanUp);
  }
  const std::unique_lock lock(mutex);
  sinking->addOccurrence(0, "", "1");
  optimize(module, target, valueCleanUp);
  sinking->addOccurrence(0, "", "0");
}

/// As TargetMachine::addPassesToEmitFile, but no instruction is sunk, and so loses its line.
static bool addPassesThatKeepLines(llvm::legacy::PassManager &passes, llvm::TargetMachine &target,
                                   llvm::raw_pwrite_stream &stream) {
  auto *info = new llvm::MachineModuleInfoWrapperPass(&target);
  llvm::TargetPassConfig *config = target.createPassConfig(passes);
  config->setDisableVerify(true);
  config->disablePass(&llvm::MachineSinkingLegacyID);
  passes.add(config);
  passes.add(info);
  if (config->addISelPasses())
    return true;
  config->addMachinePasses();
  config->setInitialized();
  return target.addAsmPrinter(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile,
                              info->getMMI().getContext());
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
  if (machine.isHasty) {
    optimize(module, *target, hastyCleanUp);
  } else {
    cleanUpValues(module, *target);
    // LLVM neither schedules PTX nor gives it registers, and a call would cost a GPU far more.
    const bool isForCpu = !target->getTargetTriple().isNVPTX();
    if (isForCpu)
      outlineLongFunctions(module);
    optimize(module, *target, flowCleanUp);
    if (isForCpu)
      llvm::for_each(module, fenceLongBlocks);
    else
      optimize(module, *target, shortLoops);
  }
  llvm::for_each(module, splitMaskedStores);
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
  const bool isProfiled = output == Output::Object && !module.debug_compile_units().empty();
  if (isProfiled ? addPassesThatKeepLines(passes, *target, stream)
                 : target->addPassesToEmitFile(passes, stream, nullptr, fileType))
    return runFailure("internal error: LLVM cannot write code for {}", machine.triple);
  passes.run(module);
  return std::string(bytes);
}

} // namespace evoc::codegen
