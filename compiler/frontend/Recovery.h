// Goes on after an error in a statement, so that one compilation finds several.
#ifndef EVOC_COMPILER_FRONTEND_RECOVERY_H
#define EVOC_COMPILER_FRONTEND_RECOVERY_H

#include "compiler/frontend/Context.h"

namespace evoc::frontend {

/// Does the work of a statement. If that fails and the rest can do without it, it notes the error,
/// undoes what was half done, and leaves the statement's names broken.
void attempt(Context &context, Scope &scope, const Stmt &stmt, llvm::function_ref<void()> work);

/// Adds it to `context.errors`, unless it says nothing new.
void noteError(Context &context, const Diagnostic &error);

} // namespace evoc::frontend

#endif
