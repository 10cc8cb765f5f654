// Numbers as a table spells them.
#ifndef EVOC_RUNTIME_INPUTS_NUMERALS_H
#define EVOC_RUNTIME_INPUTS_NUMERALS_H

#include "runtime/support/Error.h"
#include "runtime/support/Tensor.h"

#include <cmath>
#include <optional>

namespace evoc::inputs {

struct Numeral {
  /// In the form that std::from_chars reads.
  std::string text;
  /// NaN if it is beyond the range of a double.
  double nearest = NAN;
  /// The decimal mark as it was written: '.', ',', or 0 for none.
  char mark = 0;
  /// Only digits and a sign.
  bool isPlainInteger = false;
  /// Like 1,234 or 12.500, where the mark could also separate thousands.
  bool mayBeGrouped = false;
};

inline bool isDigit(char32_t c) { return c >= '0' && c <= '9'; }

/// A decimal number with either mark; or nan, inf, true or false in any case.
std::optional<Numeral> parseNumeral(std::string_view cell);

/// Adds an element to `data` as storeElement makes it, from the exact value of the digits.
Expected<void> appendNumeral(const Numeral &numeral, ElementType type,
                             std::vector<std::byte> &data);

} // namespace evoc::inputs

#endif
