// Rules of thumb for cells that are not numbers. In doubt they err towards a faulty value, which
// is reported, and away from a name, which may be skipped.
#include "runtime/inputs/Cells.h"

#include <algorithm>
#include <regex>

namespace evoc::inputs {
namespace {

/// Counts the first byte of any character beyond ASCII, except signs such as °, € and U+FFFD.
bool isLetter(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') ||
         (c >= '\xc3' && c <= '\xf4' && c != '\xe2' && c != '\xef');
}

bool isMistyped(std::string_view cell) {
  size_t firstDigit = std::ranges::find_if(cell, isDigit) - cell.begin();
  if (firstDigit == cell.size())
    return false;
  std::string_view before = cell.substr(0, firstDigit), rest = cell.substr(firstDigit);
  rest.remove_prefix(std::ranges::find_if_not(rest, isDigit) - rest.begin());
  bool hasFraction = rest.size() >= 2 && (rest[0] == '.' || rest[0] == ',') && isDigit(rest[1]);
  auto letters = std::ranges::count_if(cell, isLetter);
  if (std::ranges::none_of(before, isLetter))
    return hasFraction || letters <= 2 || cell.starts_with("0x");
  // x1 and X.1 are names, but O.5 and l2 have a letter for the digit that it looks like.
  return letters == 1 && (hasFraction || before.find_first_of("OolI") != std::string_view::npos);
}

bool matches(std::string_view cell, const std::regex &pattern) {
  // The matcher recurses for each character.
  constexpr size_t longestMatched = 100;
  return cell.size() <= longestMatched && std::regex_match(cell.begin(), cell.end(), pattern);
}

} // namespace

bool isMissing(std::string_view cell) {
  static const std::regex missing(
      R"([-?.*]{1,2}|–|—|n/?a|n\.[ad]\.|<na>|null|none|nil|missing|unknown|undefined|\\n)",
      std::regex::icase);
  return cell.empty() || matches(cell, missing) || startsWithSheetError(cell);
}

bool isWord(std::string_view cell) {
  return !isNumber(cell) && !isMissing(cell) && (!isMistyped(cell) || isUnit(cell));
}

bool isUnit(std::string_view cell) {
  static const std::regex unit(
      R"(([a-z%]|°|µ|μ|\xef\xbf\xbd){1,2}|deg|rad|mol|min|sec|bar|ppm|rpm|[kmg]pa|)"
      R"([a-z1]+/[a-z][\w^]*|\[1\]|[[(](-|.*[a-z%].*)[\])])",
      std::regex::icase);
  return matches(cell, unit);
}

bool hasThousandsSeparators(std::string_view cell) {
  static const std::regex grouped("-?\\d{1,3}([,.' ]|\u00a0|\u202f)\\d{3}((\\1|[,.])\\d+)*");
  return matches(cell, grouped);
}

bool labelsSummary(std::string_view cell) {
  static const std::regex label("((grand )?totals?|sum|summe|gesamt|mean|average):?",
                                std::regex::icase);
  return matches(cell, label);
}

bool startsWithSheetError(std::string_view text) {
  // Most are capitals and an exclamation mark, in every language: #REF!, #WERT!.
  static const std::regex error(R"(#(N/A|NV|NAME\?|DIV/0!|[A-Z]+!)[^]*)");
  return text.starts_with('#') && matches(text.substr(0, 20), error);
}

} // namespace evoc::inputs
