// Machine code for a program's kernels.
#ifndef EVOC_COMPILER_CODEGEN_CPU_CPUCODEGEN_H
#define EVOC_COMPILER_CODEGEN_CPU_CPUCODEGEN_H

#include "compiler/codegen/Backend.h"
#include "compiler/codegen/cpu/Processor.h"
#include "dialects/kernel/KernelOps.h"
#include "runtime/plan/Plan.h"

namespace evoc::codegen {

/// Of a program that schedule-cpu has scheduled for that processor.
Expected<CpuCode> generateCpuCode(kernel::ProgramOp program, const Processor &processor);

/// The same code as LLVM IR or as assembly.
Expected<std::string> printCpuCode(kernel::ProgramOp program, const Processor &processor,
                                   Output output);

} // namespace evoc::codegen

#endif
