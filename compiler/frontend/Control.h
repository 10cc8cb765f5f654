// Executes statements in order, through branches and loops.
#ifndef EVOC_COMPILER_FRONTEND_CONTROL_H
#define EVOC_COMPILER_FRONTEND_CONTROL_H

#include "compiler/frontend/Evaluate.h"

#include <llvm/ADT/SetVector.h>

namespace evoc::frontend {

/// Returns the value of the `return` that ended the statements, if one did.
std::optional<Object> execute(Context &context, Scope &scope, llvm::ArrayRef<Stmt> statements);

using Variables = llvm::SetVector<Variable *>;

/// Adds those of `scope` that the statements may assign.
void addAssigned(Scope &scope, llvm::ArrayRef<Stmt> statements, Variables &variables);

mlir::Value evaluateScalar(Context &context, Scope &scope, const Expr &expr, mlir::Type element,
                           std::string_view what);
/// Of an `if` or a `while`.
mlir::Value evaluateCondition(Context &context, Scope &scope, const Stmt &stmt);
Object evaluateReturn(Context &context, Scope &scope, const Stmt &stmt);

/// Those inside a `with seed`; and the same for an i64 scalar.
DrawScope seededDraws(Context &context, Scope &scope, const Stmt &stmt);
DrawScope drawsOfSeed(Context &context, Span span, mlir::Value seed);

} // namespace evoc::frontend

#endif
