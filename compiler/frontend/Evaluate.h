// Walks the syntax tree and builds the graph. Functions are specialised, and inlined, at each call.
#ifndef EVOC_COMPILER_FRONTEND_EVALUATE_H
#define EVOC_COMPILER_FRONTEND_EVALUATE_H

#include "compiler/frontend/Indexing.h"

namespace evoc::frontend {

struct Argument {
  std::optional<Span> name;
  Object value;
};

// Expressions.cpp

Object evaluate(Context &context, Scope &scope, const Expr &expr);
/// Those between the brackets of an index.
std::vector<Subscript> evaluateSubscripts(Context &context, Scope &scope, const Expr &index);

// Names.cpp

/// Fails with the nearest name if this one is not defined.
Object lookUp(Context &context, Scope &scope, Span name);

/// `owner.name`
Object member(Context &context, Object owner, Span name);

// Statements.cpp

/// The value of a declaration, held to its annotation.
Object evaluateDeclared(Context &context, Scope &scope, const Stmt &stmt, const Expr &value);
/// Gives the statement's name that value.
void declare(Context &context, Scope &scope, const Stmt &stmt, Object value);

/// Declares a state or a track in `scope`, and gives its tensors. `view` has the names that it
/// sees.
std::vector<std::pair<std::string, mlir::Value>> declareRunTime(Context &context, Scope &scope,
                                                                Scope &view, const Stmt &stmt);

void assign(Context &context, Scope &scope, const Stmt &stmt);

// Calls.cpp

Object call(Context &context, Span span, const Object &callee, llvm::ArrayRef<Argument> arguments);

llvm::SmallVector<Argument> byPosition(llvm::ArrayRef<Object> values);

/// Calls a function of ops/core/.
mlir::Value callLibrary(Context &context, Span span, std::string_view name,
                        llvm::ArrayRef<Object> arguments);

/// Holds a value to an annotation. If `bindsSizes`, a name in the shape that `scope` itself does
/// not hold yet takes its size from the value.
Object conform(Context &context, Scope &scope, const Annotation &annotation, Object value,
               std::string_view what, bool bindsSizes);

/// That field of a record, for which `what` is the name.
Object &annotatedField(Context &context, Object &value, const Annotation &field,
                       std::string_view what);

// Externs.cpp

/// For one row, which `scope` holds under the parameter's name. `label` is as in Context::locate.
Object callExtern(Context &context, Scope &scope, Span span, const std::string &label,
                  const FunctionDef &function);

// Roles.cpp

/// Binds the parameters, a null argument taking its default, and runs the body.
using RunBody = llvm::function_ref<Object(llvm::ArrayRef<std::optional<Object>>)>;

/// Builds the op for a call of a mutation, crossover, selection or objective.
Object callRole(Context &context, Span span, const FunctionDef &function,
                std::vector<std::optional<Object>> arguments, const std::optional<Object> &active,
                RunBody runBody);

} // namespace evoc::frontend

#endif
