// Cuts source text into tokens.
#ifndef EVOC_COMPILER_FRONTEND_LEXER_H
#define EVOC_COMPILER_FRONTEND_LEXER_H

#include "compiler/frontend/Diagnostic.h"

namespace evoc::frontend {

struct Token {
  /// Keywords are names: the parser tells them apart by where they stand.
  /// A bad one runs from an error to the end of its line.
  enum class Kind { Name, Number, Text, Symbol, Newline, Bad, End };
  Kind kind;
  Span span;

  bool is(std::string_view spelling) const { return span.text() == spelling; }
};

/// The last token is End. It adds to `errors`, if that is given, one for each bad token.
std::vector<Token> tokenize(const SourceFile &file, std::vector<Diagnostic> *errors = nullptr);

/// A token to a line, and an empty line after each line of code.
std::string withoutLayout(const SourceFile &file);

} // namespace evoc::frontend

#endif
