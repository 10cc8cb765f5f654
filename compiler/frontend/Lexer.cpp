#include "compiler/frontend/Lexer.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

namespace evoc::frontend {
namespace {

using Kind = Token::Kind;

struct Habit {
  std::string_view spelling, hint;
};

// What other languages write, longest first.
constexpr Habit habits[] = {
    {"&&", "write 'and'"},
    {"||", "write 'or'"},
    {"&", "write 'and'"},
    {"|", "write 'or'"},
    {"~", "write 'not'"},
    {"!", "write 'not'"},
    {"^", "a power is written x ** y"},
    {";", "a statement ends at the end of its line"},
    {"'", "text goes between double quotes"},
};

constexpr std::string_view symbols[] = {"**=", "//=", "+=", "-=", "*=", "/=", "%=", "@=", "**",
                                        "//",  "<=",  ">=", "==", "!=", "->", "..", "+",  "-",
                                        "*",   "/",   "%",  "@",  "<",  ">",  "=",  "(",  ")",
                                        "[",   "]",   "{",  "}",  ",",  ":",  "."};

class Lexer {
public:
  explicit Lexer(const SourceFile &file) : file(file), text(file.text()) {}

  std::vector<Token> run(std::vector<Diagnostic> &errors) {
    std::vector<Token> tokens;
    while (at < text.size() && errors.size() < mostErrors) {
      start = at;
      if (peek() == ' ' || peek() == '\t')
        ++at;
      else if (peek() == '#')
        at = std::min(text.find('\n', at), text.size());
      else
        tokens.push_back({scanOrSkip(errors), span()});
    }
    // An error at the end of the file points just past the last thing written.
    while (!tokens.empty() && tokens.back().kind == Kind::Newline)
      tokens.pop_back();
    size_t end = tokens.empty() ? 0 : tokens.back().span.end;
    tokens.push_back({Kind::End, {&file, end, end}});
    return tokens;
  }

private:
  char peek(size_t ahead = 0) const { return at + ahead < text.size() ? text[at + ahead] : '\0'; }
  Span span() const { return {&file, start, at}; }

  /// The character here, and its length in bytes.
  std::pair<char32_t, size_t> decode() const {
    const auto *first = reinterpret_cast<const llvm::UTF8 *>(text.data() + at), *next = first;
    llvm::UTF32 code = 0;
    if (llvm::convertUTF8Sequence(&next, first + (text.size() - at), &code,
                                  llvm::strictConversion) != llvm::conversionOK)
      throw Diagnostic{{&file, at, at}, "this is not UTF-8 text", "save the file as UTF-8"};
    return {code, next - first};
  }

  /// Letters of any script count. Signs that look like operators, spaces or quotes do not.
  bool skipNameCharacter() {
    if (at == text.size())
      return false;
    auto [code, bytes] = decode();
    bool isSign = code < 0xC0 || code == 0xD7 || code == 0xF7 || code == 0xFEFF ||
                  (code >= 0x2000 && code < 0x2070) || (code >= 0x2190 && code < 0x3040);
    if (isSign && !llvm::isAlnum(peek()) && code != '_' && code != U'µ')
      return false;
    at += bytes;
    return true;
  }

  void skipDigits() {
    while (llvm::isDigit(peek()) || (peek() == '_' && llvm::isDigit(peek(1))))
      ++at;
  }

  Kind scanNumber() {
    skipDigits();
    if (peek() == '.' && peek(1) != '.') {
      ++at;
      skipDigits();
    }
    size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && llvm::isDigit(peek(1 + sign))) {
      at += 1 + sign;
      skipDigits();
    }
    size_t end = at;
    while (skipNameCharacter()) {
    }
    if (at != end)
      throw Diagnostic{span(), fmt::format("'{}' is not a number", span().text())};
    return Kind::Number;
  }

  Kind scanText() {
    size_t end = text.find_first_of("\"\n", ++at);
    if (end == std::string_view::npos || text[end] != '"')
      throw Diagnostic{span(), "this text has no closing quote"};
    while (at <= end)
      at += decode().second;
    return Kind::Text;
  }

  Kind scanOrSkip(std::vector<Diagnostic> &errors) {
    try {
      return scan();
    } catch (const Diagnostic &error) {
      errors.push_back(error);
      // What is not text has nothing more to say.
      const bool isText = error.span.begin < error.span.end && text[start] != '\0';
      at = isText ? std::min(text.find('\n', start), text.size()) : text.size();
      return Kind::Bad;
    }
  }

  Kind scan() {
    if (peek() == '\n') {
      ++at;
      return Kind::Newline;
    }
    if (llvm::isDigit(peek()) || (peek() == '.' && llvm::isDigit(peek(1))))
      return scanNumber();
    if (peek() == '"')
      return scanText();
    while (skipNameCharacter()) {
    }
    if (at != start)
      return Kind::Name;

    std::string_view rest = text.substr(at);
    for (auto [spelling, hint] : habits)
      if (rest.starts_with(spelling) && !rest.starts_with("!="))
        throw Diagnostic{{&file, at, at + spelling.size()},
                         fmt::format("Evo has no '{}'", spelling),
                         std::string(hint)};
    for (std::string_view symbol : symbols) {
      if (rest.starts_with(symbol)) {
        at += symbol.size();
        return Kind::Symbol;
      }
    }
    auto [code, bytes] = decode();
    at += bytes;
    throw Diagnostic{span(), llvm::isPrint(text[start])
                                 ? fmt::format("unexpected character '{}'", span().text())
                                 : fmt::format("unexpected character U+{:04X}", uint32_t{code})};
  }

  const SourceFile &file;
  std::string_view text;
  size_t start = 0, at = 0;
};

} // namespace

std::vector<Token> tokenize(const SourceFile &file, std::vector<Diagnostic> *errors) {
  std::vector<Diagnostic> ignored;
  return Lexer(file).run(errors ? *errors : ignored);
}

std::string withoutLayout(const SourceFile &file) {
  std::string code;
  for (const Token &token : tokenize(file)) {
    if (token.kind != Token::Kind::Newline && token.kind != Token::Kind::End)
      (code += token.span.text()) += '\n';
    else if (!code.empty() && !code.ends_with("\n\n"))
      code += '\n';
  }
  return code;
}

} // namespace evoc::frontend
