// The entries in which one block is a whole run.
#ifndef EVOC_COMPILER_CODEGEN_CUDA_WHOLERUN_H
#define EVOC_COMPILER_CODEGEN_CUDA_WHOLERUN_H

#include "compiler/codegen/Pack.h"
#include "dialects/kernel/KernelOps.h"
#include "runtime/plan/Plan.h"

namespace evoc::codegen {

/// Both of those that CudaCode::WholeRun describes. The program has `block_threads`.
void emitWholeRun(PackBuilder &b, kernel::ProgramOp program, const ProgramInfo &info);

} // namespace evoc::codegen

#endif
