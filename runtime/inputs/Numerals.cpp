// Parses numbers, and keeps their digits at hand for the cases that a double cannot settle.
#include "runtime/inputs/Numerals.h"

#include "runtime/inputs/Elements.h"
#include "runtime/inputs/Names.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <charconv>
#include <clocale>

namespace evoc::inputs {

/// The value if an Exact holds it, and else its odd neighbour. That is no tie between two values of
/// a narrower float, nor a 64-bit integer, so it is stored or refused just as the text would be.
static Exact roundToOdd(const std::string &text) {
  static auto *const plainLocale = newlocale(LC_ALL_MASK, "C", nullptr);
  const int mode = std::fegetround();
  std::fesetround(FE_DOWNWARD);
  const Exact below = strtold_l(text.c_str(), nullptr, plainLocale);
  std::fesetround(FE_UPWARD);
  const Exact above = strtold_l(text.c_str(), nullptr, plainLocale);
  std::fesetround(mode);
  return *reinterpret_cast<const uint8_t *>(&below) & 1 ? below : above;
}

std::optional<Numeral> parseNumeral(std::string_view cell) {
  if (const bool isTrue = equalIgnoringCase(cell, "true");
      isTrue || equalIgnoringCase(cell, "false"))
    return Numeral{isTrue ? "1" : "0", isTrue ? 1.0 : 0.0};
  const std::string_view magnitude = cell.substr(cell.starts_with('+') || cell.starts_with('-'));
  Numeral numeral{std::string(cell.starts_with('-') ? cell : magnitude)};
  std::string &text = numeral.text;
  const size_t whole = std::ranges::find_if_not(magnitude, isDigit) - magnitude.begin();
  numeral.isPlainInteger = whole == magnitude.size();
  if (!numeral.isPlainInteger && (magnitude[whole] == '.' || magnitude[whole] == ',')) {
    const std::string_view rest = magnitude.substr(whole + 1);
    const size_t fraction = std::ranges::find_if_not(rest, isDigit) - rest.begin();
    numeral.mark = std::exchange(text[text.size() - rest.size() - 1], '.');
    // A comma with digits on one side only is more likely a separator.
    if (numeral.mark == ',' && (whole == 0 || fraction == 0))
      return std::nullopt;
    numeral.mayBeGrouped = rest.size() == 3 && fraction == 3 && whole <= 3 && magnitude[0] > '0';
    // Fortran writes 1.0D+00.
    std::ranges::replace_if(text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  }
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), numeral.nearest);
  if (text.empty() || magnitude.starts_with('-') || end != text.data() + text.size())
    return std::nullopt;
  return error == std::errc() && std::isnan(numeral.nearest) ? Numeral{"nan"} : numeral;
}

Expected<void> appendNumeral(const Numeral &numeral, ElementType type,
                             std::vector<std::byte> &data) {
  // The nearest double will do if it is exact, or has bits that no tie of a narrower float has.
  constexpr uint64_t bitsBelowTies = 0xfffffff;
  const bool willDo = (numeral.isPlainInteger && std::abs(numeral.nearest) < 0x1p53) ||
                      (isFloat(type) && (std::bit_cast<uint64_t>(numeral.nearest) & bitsBelowTies));
  std::byte *element = &*data.insert(data.end(), sizeInBytes(type), {});
  return storeElement(willDo ? numeral.nearest : roundToOdd(numeral.text), type, element);
}

} // namespace evoc::inputs
