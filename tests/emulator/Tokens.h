// PTX text as tokens, and the small pieces of grammar that modules and kernels share.

#ifndef EVOC_TESTS_EMULATOR_TOKENS_H
#define EVOC_TESTS_EMULATOR_TOKENS_H

#include "tests/emulator/Code.h"
#include "tests/emulator/Fault.h"

#include <optional>

namespace evoc::emulator {

/// "u32" and the like, without the dot.
std::optional<Type> parseType(std::string_view name);
std::optional<Space> parseSpace(std::string_view name);

/// A cursor over the tokens of a text, which must outlive it. Dots belong to words, so an opcode
/// with its modifiers is one token.
class Tokens {
public:
  explicit Tokens(std::string_view text);

  bool atEnd() const { return position >= tokens.size(); }
  std::string_view peek(size_t ahead = 0) const {
    return position + ahead < tokens.size() ? tokens[position + ahead].text : "";
  }
  /// Of the token taken last.
  uint32_t line() const { return position ? tokens[position - 1].line : 1; }
  std::string_view take();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  void skipLine();
  /// Skips a { } block, and returns the labels at its outermost level.
  std::vector<std::string_view> skipBlock();

  bool atNumber() const;
  uint64_t takeInteger();
  /// The bits of a number, as an operand of the given type.
  uint64_t takeLiteral(Type type);
  /// What follows the state space in a declaration, up to any initialiser.
  Variable takeVariable(Space space, Type *elementType = nullptr);

  template <class... Parts> [[noreturn]] void refuse(const Parts &...parts) const {
    fail(CUDA_ERROR_INVALID_PTX, "PTX line ", line(), ": ", parts...);
  }

  size_t position = 0;

private:
  struct Token {
    std::string_view text;
    uint32_t line;
  };
  std::vector<Token> tokens;
};

} // namespace evoc::emulator

#endif
