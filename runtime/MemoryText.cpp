// Formats sizes of memory.
#include "runtime/MemoryText.h"

#include <fmt/core.h>

#include <array>

namespace evoc {

std::string formatMemorySize(uint64_t bytes) {
  if (bytes < 1024)
    return fmt::format("{} bytes", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024; size /= 1024)
    ++unit;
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
