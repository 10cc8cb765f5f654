// Builds loops. The graph has no jumps, so `break`, `continue` and `return` become flags, and what
// follows one in a pass becomes a branch.
#ifndef EVOC_COMPILER_FRONTEND_LOOPS_H
#define EVOC_COMPILER_FRONTEND_LOOPS_H

#include "compiler/frontend/Regions.h"

namespace evoc::frontend {

struct Jumps {
  /// Each is a bool that says whether that has happened; or null if it cannot have.
  mlir::Value continues, breaks, returns;
  /// What a `return` has given.
  std::optional<Object> result;
};

/// Of a `for` or a `while`. Only a `return` leads out of it.
Jumps runLoop(Context &context, Scope &scope, const Stmt &stmt);

/// Closes a loop or a branch, and gives the jumps of its last pass.
Jumps carryOut(Context &context, Span span, Loop &loop, mlir::ValueRange control, Jumps jumps);

/// Whether the flag is known to be true.
bool isSure(Context &context, mlir::Value flag);

} // namespace evoc::frontend

#endif
