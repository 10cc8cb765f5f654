#include "compiler/frontend/Resuming.h"

namespace evoc::frontend {

bool beginsLine(std::span<const Token> tokens, size_t position) {
  return position == 0 || tokens[position - 1].kind == Token::Kind::Newline;
}

size_t findEndOfBroken(std::span<const Token> tokens, size_t first, Span error) {
  const int column = tokens[first].span.column();
  size_t next = first + 1;
  for (; tokens[next].kind != Token::Kind::End; ++next) {
    const Token &token = tokens[next];
    if (token.kind == Token::Kind::Newline || !beginsLine(tokens, next) ||
        token.span.line() < error.line())
      continue;
    const bool goesOn =
        token.is("{") || token.is("}") || token.is(")") || token.is("]") || token.is("else");
    if (token.span.column() < column + (goesOn ? 0 : 1))
      break;
  }
  while (tokens[next - 1].kind == Token::Kind::Newline)
    --next;
  return next;
}

std::vector<Stmt> brokenStatementsOf(std::span<const Token> tokens) {
  const Token &first = tokens.front();
  const Span whole = first.span.through(tokens.back().span);
  const size_t names = first.is("import") ? tokens.size() : first.is("extern") ? 3 : 2;
  std::vector<Stmt> statements;
  for (size_t i = 1; i < std::min(names, tokens.size()); ++i)
    if (first.kind == Token::Kind::Name && tokens[i].kind == Token::Kind::Name)
      statements.push_back({.kind = Stmt::Kind::Broken, .name = tokens[i].span, .span = whole});
  if (statements.empty())
    statements.push_back({.kind = Stmt::Kind::Broken, .span = whole});
  return statements;
}

} // namespace evoc::frontend
