// The schedules for CUDA that get code: the estimated one, and those that a run may measure.
#ifndef EVOC_COMPILER_CUDACANDIDATES_H
#define EVOC_COMPILER_CUDACANDIDATES_H

#include "compiler/Pipeline.h"
#include "compiler/codegen/cuda/CudaCodegen.h"

namespace evoc {

struct CudaCandidates {
  codegen::CudaSchedules schedules;
  /// Why one block cannot be the whole run; or empty.
  std::string unfit;
  /// What the schedules lie in.
  std::vector<Kernels> copies;
};

/// Unless it `hasAllVariants`, only a generation's few longest kernels have any, and only those
/// that the estimates do not rule out.
Expected<CudaCandidates> findCudaCandidates(const Kernels &kernels, bool hasAllVariants);

} // namespace evoc

#endif
