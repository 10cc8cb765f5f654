// Where a buffer lies, in the runtime's terms.
#ifndef EVOC_COMPILER_CODEGEN_BINDINGS_H
#define EVOC_COMPILER_CODEGEN_BINDINGS_H

#include "dialects/kernel/KernelOps.h"
#include "runtime/Plan.h"

namespace evoc {

/// Needs a planned arena.
Binding bindBuffer(mlir::Value value, const ProgramInfo &info);

} // namespace evoc

#endif
