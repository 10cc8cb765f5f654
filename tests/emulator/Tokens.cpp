// Splits PTX into tokens, and reads numbers and declarations.

#include "tests/emulator/Tokens.h"

#include <algorithm>
#include <bit>
#include <cctype>

namespace evoc::emulator {
namespace {

bool isWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '$' || c == '%' ||
         c == '.';
}

size_t lengthThrough(std::string_view text, std::string_view closer, size_t from) {
  size_t at = text.find(closer, from);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

/// Of the token, comment or space that starts the text.
size_t firstLength(std::string_view text) {
  if (text.starts_with("//"))
    return lengthThrough(text, "\n", 2);
  if (text.starts_with("/*"))
    return lengthThrough(text, "*/", 2);
  if (text.starts_with('"'))
    return lengthThrough(text, "\"", 1);
  size_t length = 0;
  while (length < text.size() && isWordCharacter(text[length]))
    length += text.substr(length + 1).starts_with("::") ? 3 : 1;
  return std::max<size_t>(length, 1);
}

std::optional<uint64_t> parseDigits(std::string_view digits, int base) {
  uint64_t value = 0;
  auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc() || end != digits.data() + digits.size())
    return std::nullopt;
  return value;
}

} // namespace

std::optional<Type> parseType(std::string_view name) {
  if (name == "pred")
    return Type{'p', 1};
  if (name == "f32" || name == "f64")
    return Type{'f', name == "f32" ? 32U : 64U};
  if (name.find_first_of("bus") != 0)
    return std::nullopt;
  auto bits = static_cast<unsigned>(parseDigits(name.substr(1), 10).value_or(0));
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64)
    return std::nullopt;
  return Type{name[0], bits};
}

std::optional<Space> parseSpace(std::string_view name) {
  if (name == "global")
    return Space::Global;
  if (name == "const")
    return Space::Const;
  if (name == "shared" || name == "shared::cta")
    return Space::Shared;
  if (name == "local")
    return Space::Local;
  if (name == "param" || name == "param::entry" || name == "param::func")
    return Space::Param;
  return std::nullopt;
}

Tokens::Tokens(std::string_view text) {
  uint32_t line = 1;
  while (!text.empty()) {
    std::string_view piece = text.substr(0, firstLength(text));
    if (!std::isspace(static_cast<unsigned char>(piece[0])) && !piece.starts_with("//") &&
        !piece.starts_with("/*"))
      tokens.push_back({piece, line});
    line += std::count(piece.begin(), piece.end(), '\n');
    text.remove_prefix(piece.size());
  }
}

std::string_view Tokens::take() {
  if (atEnd())
    refuse("the text ends too soon");
  return tokens[position++].text;
}

bool Tokens::accept(std::string_view text) {
  if (peek() != text)
    return false;
  ++position;
  return true;
}

void Tokens::expect(std::string_view text) {
  if (std::string_view found = take(); found != text)
    refuse("expected '", text, "', found '", found, "'");
}

void Tokens::skipLine() {
  for (uint32_t current = line(); !atEnd() && tokens[position].line == current;)
    ++position;
}

std::vector<std::string_view> Tokens::skipBlock() {
  std::vector<std::string_view> labels;
  expect("{");
  for (int depth = 1; depth > 0;) {
    std::string_view text = take();
    depth += (text == "{") - (text == "}");
    if (depth == 1 && peek() == ":")
      labels.push_back(text);
  }
  return labels;
}

bool Tokens::atNumber() const { return peek() == "-" || peek().find_first_of("0123456789") == 0; }

uint64_t Tokens::takeInteger() {
  bool negative = accept("-");
  std::string_view text = take(), digits = text;
  if (digits.ends_with('U'))
    digits.remove_suffix(1);
  int base = digits.starts_with('0') ? 8 : 10;
  if (digits.starts_with("0x") || digits.starts_with("0X") || digits.starts_with("0b")) {
    base = digits[1] == 'b' ? 2 : 16;
    digits.remove_prefix(2);
  }
  std::optional<uint64_t> value = parseDigits(digits, base);
  if (!value)
    refuse("expected an integer, found '", text, "'");
  return negative ? -*value : *value;
}

uint64_t Tokens::takeLiteral(Type type) {
  std::string_view text = peek();
  bool single = text.size() == 10 && (text.starts_with("0f") || text.starts_with("0F"));
  bool twice = text.size() == 18 && (text.starts_with("0d") || text.starts_with("0D"));
  if (!single && !twice && type.kind != 'f')
    return takeInteger();
  take();
  std::optional<uint64_t> bits = single || twice ? parseDigits(text.substr(2), 16) : std::nullopt;
  if (!bits || type.bits != (single ? 32U : 64U))
    refuse("'", text, "' is not a hexadecimal float literal of ", type.bits, " bits");
  return *bits;
}

Variable Tokens::takeVariable(Space space, Type *elementType) {
  Variable variable{.space = space, .alignBytes = accept(".align") ? takeInteger() : 0};
  std::string_view typeName = take();
  std::optional<Type> type = parseType(typeName.substr(1));
  if (!type || type->kind == 'p')
    refuse("unknown type '", typeName, "'");
  if (accept(".ptr")) {
    if (peek().starts_with('.') && parseSpace(peek().substr(1)))
      take();
    if (accept(".align"))
      takeInteger();
  }
  variable.name = take();
  variable.sizeBytes = type->bytes();
  variable.alignBytes = std::max(variable.alignBytes, variable.sizeBytes);
  if (!std::has_single_bit(variable.alignBytes))
    refuse("the alignment of ", variable.name, " is not a power of two");
  while (accept("[")) {
    variable.dynamic = peek() == "]";
    variable.sizeBytes *= variable.dynamic ? 0 : takeInteger();
    expect("]");
  }
  if (elementType)
    *elementType = *type;
  return variable;
}

} // namespace evoc::emulator
