// Buffers and steps, in the runtime's terms.
#ifndef EVOC_COMPILER_CODEGEN_BINDINGS_H
#define EVOC_COMPILER_CODEGEN_BINDINGS_H

#include "dialects/kernel/KernelOps.h"
#include "runtime/plan/LibraryKernels.h"
#include "runtime/plan/Plan.h"

namespace evoc {

/// Needs a planned arena.
Binding bindBuffer(mlir::Value value, const ProgramInfo &info);

inline LibraryKernel libraryKernelOf(kernel::LibraryOp step) {
  return *findLibraryKernel(step.getKernel(), step.getParameters());
}

/// Its place among the plan's steps of its phase; for a join, that of its first step.
uint32_t stepIndexOf(mlir::Operation *step);

} // namespace evoc

#endif
