// Finds where the parser can go on after a syntax error, by the indentation.
#ifndef EVOC_COMPILER_FRONTEND_RESUMING_H
#define EVOC_COMPILER_FRONTEND_RESUMING_H

#include "compiler/frontend/Ast.h"
#include "compiler/frontend/Lexer.h"

namespace evoc::frontend {

/// Whether only white space stands before that token on its line.
bool beginsLine(std::span<const Token> tokens, size_t position);

/// The end of the last line of the statement that begins a line at `first`, and has that error.
size_t findEndOfBroken(std::span<const Token> tokens, size_t first, Span error);

/// What stands for a statement's tokens: one for each name that they may have declared, or else
/// one.
std::vector<Stmt> brokenStatementsOf(std::span<const Token> tokens);

} // namespace evoc::frontend

#endif
