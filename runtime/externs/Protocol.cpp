#include "runtime/externs/Protocol.h"

#include "runtime/support/ParseNumber.h"
#include "runtime/support/ValueText.h"

#include <algorithm>
#include <cstring>

namespace evoc {

std::vector<std::string> formatRow(const TensorType &type, const std::byte *row) {
  std::vector<std::string> words(type.elementCount());
  for (std::string &word : words) {
    if (type.element == ElementType::F32) {
      float narrow = 0;
      std::memcpy(&narrow, row, sizeof narrow);
      const double wide = narrow;
      appendElement(word, ElementType::F64, reinterpret_cast<const std::byte *>(&wide));
    } else if (type.element == ElementType::Bool) {
      word = *row == std::byte{0} ? "0" : "1";
    } else {
      appendElement(word, type.element, row);
    }
    row += sizeInBytes(type.element);
  }
  return words;
}

std::vector<std::string_view> splitAnswer(std::string_view line) {
  constexpr std::string_view blanks = " \t\r";
  std::vector<std::string_view> words;
  for (size_t end = 0, first = 0; (first = line.find_first_not_of(blanks, end)) != line.npos;) {
    end = line.find_first_of(blanks, first);
    words.push_back(line.substr(first, end - first));
  }
  if (!words.empty() && words.front().starts_with('#'))
    words.clear();
  return words;
}

/// Fortran writes the exponent of a double with a D. Past the range of a double it is 0 or
/// infinite.
static std::optional<double> parseScore(std::string word) {
  std::ranges::replace_if(word, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  const std::optional<double> score = parseNumber<double>(word);
  return score ? score : std::optional<double>(parseNumber<long double>(word));
}

std::optional<std::vector<double>> parseScores(std::span<const std::string_view> words) {
  std::vector<double> scores;
  for (std::string_view word : words) {
    const std::optional<double> score = parseScore(std::string(word));
    if (!score)
      return std::nullopt;
    scores.push_back(*score);
  }
  return scores;
}

} // namespace evoc
