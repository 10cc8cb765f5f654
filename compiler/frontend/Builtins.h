// The built-in functions that are written in C++. The rest are written in Evo, in ops/core/.
#ifndef EVOC_COMPILER_FRONTEND_BUILTINS_H
#define EVOC_COMPILER_FRONTEND_BUILTINS_H

#include "compiler/frontend/Context.h"

namespace evoc::frontend {

struct Builtin {
  std::string_view name;
  /// "x?" may be left out, and is then none. "x..." takes all the positional arguments, as a List.
  std::vector<std::string_view> parameters;
  /// Gets the call's span, and one argument for each parameter.
  std::function<Object(Context &, Span, llvm::ArrayRef<Object>)> build;
  /// Whether it is arithmetic on its first argument, whose integers may overflow.
  bool mayWrap = false;
  /// Whether its arguments take no draws of the run's, and count no evaluations.
  bool onlyObserves = false;
  bool takesTuple = false;
};

void addElementwiseBuiltins(std::vector<Builtin> &table);
void addMakingBuiltins(std::vector<Builtin> &table);
void addReducingBuiltins(std::vector<Builtin> &table);
void addOrderingBuiltins(std::vector<Builtin> &table);
void addRearrangingBuiltins(std::vector<Builtin> &table);

/// The outermost scope: those functions, the types and the constants.
Scope &makeBuiltinScope(Context &context);

} // namespace evoc::frontend

#endif
