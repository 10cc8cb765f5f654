// Formats sizes of memory.
#include "runtime/MemoryText.h"

#include <fmt/core.h>

#include <array>
#include <bit>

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

} // namespace evoc
