// The part of an inspection that is about CUDA.
#ifndef EVOC_COMPILER_REPORT_CUDAINSPECTION_H
#define EVOC_COMPILER_REPORT_CUDAINSPECTION_H

#include "compiler/report/Inspection.h"

namespace evoc::report {

/// The inspection has its kernels already.
Expected<void> addCuda(Inspection &inspection, const Kernels &kernels,
                       const InspectionRequest &request);

} // namespace evoc::report

#endif
