// PTX for a program's kernels. Writing it needs no CUDA toolkit.
#ifndef EVOC_COMPILER_CODEGEN_CUDA_CUDACODEGEN_H
#define EVOC_COMPILER_CODEGEN_CUDA_CUDACODEGEN_H

#include "compiler/codegen/Backend.h"
#include "dialects/kernel/KernelOps.h"
#include "runtime/plan/Plan.h"
#include "runtime/support/Error.h"

namespace evoc::codegen {

/// Of a program that schedule-cuda has scheduled.
Expected<CudaCode> generateCudaCode(kernel::ProgramOp program, const ProgramInfo &info,
                                    Output output = Output::Assembly);

} // namespace evoc::codegen

#endif
