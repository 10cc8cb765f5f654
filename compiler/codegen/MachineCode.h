// LLVM's part: a few clean-up passes, and the code generator.
#ifndef EVOC_COMPILER_CODEGEN_MACHINECODE_H
#define EVOC_COMPILER_CODEGEN_MACHINECODE_H

#include "compiler/codegen/Backend.h"

namespace llvm {
class Module;
} // namespace llvm

namespace evoc::codegen {

Expected<std::string> emitMachineCode(llvm::Module &module, const Machine &machine, Output output);

} // namespace evoc::codegen

#endif
