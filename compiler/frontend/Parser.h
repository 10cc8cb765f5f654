// Turns tokens into a syntax tree, by recursive descent.
#ifndef EVOC_COMPILER_FRONTEND_PARSER_H
#define EVOC_COMPILER_FRONTEND_PARSER_H

#include "compiler/frontend/Ast.h"

namespace evoc::frontend {

/// Both throw a Diagnostic at the first error.
std::vector<Stmt> parseFile(const SourceFile &file);
Expr parseExpression(const SourceFile &file);

} // namespace evoc::frontend

#endif
