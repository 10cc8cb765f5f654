// Reads a number in the same way in every locale.
#ifndef EVOC_RUNTIME_SUPPORT_PARSENUMBER_H
#define EVOC_RUNTIME_SUPPORT_PARSENUMBER_H

#include <charconv>
#include <optional>
#include <string_view>

namespace evoc {

/// The number that the whole of `text` spells in decimal, if a T can hold it.
template <class T> std::optional<T> parseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-"))
    text.remove_prefix(1);
  T value{};
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end())
    return std::nullopt;
  return value;
}

} // namespace evoc

#endif
