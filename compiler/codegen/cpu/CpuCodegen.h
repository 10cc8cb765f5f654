// Machine code for a program's kernels.
#ifndef EVOC_COMPILER_CODEGEN_CPU_CPUCODEGEN_H
#define EVOC_COMPILER_CODEGEN_CPU_CPUCODEGEN_H

#include "compiler/codegen/Backend.h"
#include "compiler/codegen/cpu/Processor.h"
#include "dialects/kernel/KernelOps.h"
#include "runtime/plan/Plan.h"

namespace evoc::codegen {

/// Where the instructions came from that begin at each offset in the image, up to the next.
using CodeOrigins = std::map<uint64_t, mlir::Location>;

/// Of a program that schedule-cpu has scheduled for that processor. It fills `origins`, if given.
Expected<CpuCode> generateCpuCode(kernel::ProgramOp program, const Processor &processor,
                                  CodeOrigins *origins = nullptr);

/// The same code as LLVM IR or as assembly.
Expected<std::string> printCpuCode(kernel::ProgramOp program, const Processor &processor,
                                   Output output);

} // namespace evoc::codegen

#endif
