// Formats and reads sizes of memory.
#include "runtime/support/MemoryText.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <cmath>

namespace evoc {

std::string formatMemorySize(uint64_t bytes) {
  if (bytes < 1024)
    return fmt::format("{} byte{}", bytes, bytes == 1 ? "" : "s");
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const int unit = (std::bit_width(bytes) - 1) / 10 - 1;
  const double size = static_cast<double>(bytes) / static_cast<double>(uint64_t{1024} << 10 * unit);
  return fmt::format("{:.2f} {}", size, units[unit]);
}

std::string describeShortage(uint64_t neededBytes, std::string_view holder, uint64_t heldBytes,
                             std::string_view largestBuffers) {
  std::string text =
      fmt::format("the program needs {} of memory, and {} {}", formatMemorySize(neededBytes),
                  holder, formatMemorySize(heldBytes));
  if (!largestBuffers.empty())
    text += fmt::format("; the largest buffers are {}", largestBuffers);
  return text;
}

std::string describeTightLimit(uint64_t leastBytes, uint64_t limitBytes,
                               std::string_view largestBuffers) {
  // Rounded up, by less than a hundredth.
  constexpr std::array units{"", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  uint64_t enough = leastBytes;
  for (; enough >= 100 * 1024 && unit + 1 < units.size(); ++unit)
    enough = (enough + 1023) / 1024;
  return fmt::format("{}\nnote: the least that will do is --memory-limit {}{}",
                     describeShortage(leastBytes, "the limit is", limitBytes, largestBuffers),
                     enough, units[unit]);
}

std::optional<uint64_t> parseMemorySize(std::string_view text) {
  double size = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  std::string unit(end + (end != text.end() && *end == ' ' ? 1 : 0), text.end());
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::tolower(c); });
  if (!unit.empty() && unit != "b") {
    const size_t power = std::string_view("kmgt").find(unit.front());
    unit.erase(0, 1);
    if (power == std::string_view::npos || (!unit.empty() && unit != "b" && unit != "ib"))
      return std::nullopt;
    size *= std::pow(unit == "b" ? 1000 : 1024, power + 1);
  }
  const bool isInRange = size >= 1 && size < 0x1p63;
  if (error != std::errc() || !isInRange)
    return std::nullopt;
  return static_cast<uint64_t>(size);
}

} // namespace evoc
