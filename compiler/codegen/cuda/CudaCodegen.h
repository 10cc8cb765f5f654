// From kernels to PTX.
#ifndef EVOC_COMPILER_CODEGEN_CUDA_CUDACODEGEN_H
#define EVOC_COMPILER_CODEGEN_CUDA_CUDACODEGEN_H

#include "compiler/codegen/Backend.h"
#include "dialects/kernel/KernelOps.h"
#include "runtime/plan/Plan.h"

namespace evoc::codegen {

/// Copies of one program, with their schedules and a planned arena.
struct CudaSchedules {
  kernel::ProgramOp usual;
  /// Kernels of other copies, each with another way than its usual one.
  std::vector<kernel::RowsOp> variants;
  /// Null unless it has `block_threads`.
  kernel::ProgramOp oneBlock;
};

/// "thread", "warp" or "block".
std::string wayOf(kernel::BlockShapeAttr shape);

/// With another `output` than assembly, that is what stands in the place of the PTX.
Expected<CudaCode> generateCudaCode(const CudaSchedules &schedules, const ProgramInfo &info,
                                    Output output = Output::Assembly);

} // namespace evoc::codegen

#endif
