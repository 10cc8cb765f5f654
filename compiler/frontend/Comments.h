// What the source says of a declaration: the comment above it, and its signature.
#ifndef EVOC_COMPILER_FRONTEND_COMMENTS_H
#define EVOC_COMPILER_FRONTEND_COMMENTS_H

#include "compiler/frontend/Ast.h"

namespace evoc::frontend {

/// The comment lines from that one on, without their marks.
std::string commentFrom(const SourceFile &file, int line);
std::string commentAbove(Span declared);

/// With single spaces in place of its line breaks.
std::string onOneLine(std::string_view text);

/// "step(s, rate = 0.5)"; and the same after "fn" or its role, with its result if that is given.
std::string signatureOf(const FunctionDef &function);
std::string declarationOf(const FunctionDef &function);

} // namespace evoc::frontend

#endif
