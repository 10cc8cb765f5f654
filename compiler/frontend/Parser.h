// Turns tokens into a syntax tree, by recursive descent.
#ifndef EVOC_COMPILER_FRONTEND_PARSER_H
#define EVOC_COMPILER_FRONTEND_PARSER_H

#include "compiler/frontend/Ast.h"
#include "compiler/frontend/Diagnostic.h"

namespace evoc::frontend {

struct Syntax {
  /// One that has an error is broken, and the others are whole.
  std::vector<Stmt> statements;
  /// In the order of the text.
  std::vector<Diagnostic> errors;
  /// If not, the statements may stand in the wrong blocks.
  bool hasMatchingBraces = true;
};

Syntax parseWithErrors(const SourceFile &file);

/// Both throw a Diagnostic at the first error.
std::vector<Stmt> parseFile(const SourceFile &file);
Expr parseExpression(const SourceFile &file);

} // namespace evoc::frontend

#endif
