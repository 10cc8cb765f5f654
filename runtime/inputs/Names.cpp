// Looks names up, and words the failures.
#include "runtime/inputs/Names.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace evoc::inputs {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

/// Levenshtein's, ignoring case.
size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      size_t replaced = diagonal + (lower(c) != lower(b[j - 1]));
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::string suggest(std::span<const std::string> names, std::string_view wanted) {
  constexpr size_t longestCompared = 200;
  const std::string *nearest = nullptr;
  size_t least = (wanted.size() + 1) / 3 + 1;
  for (const std::string &name : names) {
    if (std::max(name.size(), wanted.size()) > longestCompared)
      continue;
    if (size_t distance = editDistance(name, wanted); distance < least) {
      least = distance;
      nearest = &name;
    }
  }
  return nearest ? fmt::format("; did you mean {}?", quote(*nearest)) : "";
}

} // namespace

std::string listNames(std::span<const std::string> names) {
  constexpr size_t mostListed = 12;
  std::string text;
  for (const std::string &name : names.first(std::min(names.size(), mostListed)))
    text += (text.empty() ? "" : ", ") + quote(name);
  if (names.size() > mostListed)
    text += fmt::format(" and {} more", names.size() - mostListed);
  return text;
}

bool equalIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::string quote(std::string_view text) {
  constexpr size_t mostBytes = 80;
  std::string quoted = "'";
  for (unsigned char c : text) {
    bool continuesCharacter = (c & 0xc0) == 0x80;
    if (quoted.size() > mostBytes + (continuesCharacter ? 3 : 0))
      return quoted + "...'";
    quoted += c < ' ' || c == 0x7f ? fmt::format("\\x{:02x}", c) : std::string(1, c);
  }
  return quoted + '\'';
}

Expected<size_t> findName(std::span<const std::string> names, std::string_view wanted,
                          std::string_view kind) {
  auto found = std::ranges::find(names, wanted);
  if (found == names.end())
    return badInput("it has no {} {}, only {}{}", kind, quote(wanted), listNames(names),
                    suggest(names, wanted));
  if (std::find(found + 1, names.end(), wanted) != names.end())
    return badInput("it has more than one {} named {}", kind, quote(wanted));
  return found - names.begin();
}

} // namespace evoc::inputs
