// Cuts source text into tokens.
#ifndef EVOC_COMPILER_FRONTEND_LEXER_H
#define EVOC_COMPILER_FRONTEND_LEXER_H

#include "compiler/frontend/Source.h"

namespace evoc::frontend {

struct Token {
  /// Keywords are names: the parser tells them apart by where they stand.
  enum class Kind { Name, Number, Text, Symbol, Newline, End };
  Kind kind;
  Span span;

  bool is(std::string_view spelling) const { return span.text() == spelling; }
};

/// The last token is End. Throws a Diagnostic.
std::vector<Token> tokenize(const SourceFile &file);

} // namespace evoc::frontend

#endif
