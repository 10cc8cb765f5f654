// Builds a program from its top-level declarations.
#ifndef EVOC_COMPILER_FRONTEND_PROGRAMBUILDER_H
#define EVOC_COMPILER_FRONTEND_PROGRAMBUILDER_H

#include "compiler/frontend/Inputs.h"
#include "compiler/frontend/Modules.h"

namespace evoc::frontend {

/// What the command line gives, by the name of the const or the input.
struct Overrides {
  std::map<std::string_view, Expr> consts;
  std::map<std::string_view, InputOverride> inputs;
};

/// Fills the evo.program that the builder stands in, and `context.info`.
void buildProgram(Context &context, Modules &modules, llvm::ArrayRef<Stmt> statements,
                  const Overrides &overrides);

} // namespace evoc::frontend

#endif
