// The words for a program that does not fit, which are the same for every target.
#ifndef EVOC_RUNTIME_SUPPORT_MEMORYTEXT_H
#define EVOC_RUNTIME_SUPPORT_MEMORYTEXT_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace evoc {

/// "512 bytes", "1.50 MiB", "37.25 GiB".
std::string formatMemorySize(uint64_t bytes);

/// "the program needs ... of memory, and `holder` ...", where `holder` is like "this machine has".
std::string describeShortage(uint64_t neededBytes, std::string_view holder, uint64_t heldBytes,
                             std::string_view largestBuffers);

/// For --memory-limit, where `leastBytes` is what the program can be made to fit in.
std::string describeTightLimit(uint64_t leastBytes, uint64_t limitBytes,
                               std::string_view largestBuffers);

/// A number of bytes, with a unit if wanted: "512MiB", "1.5 GB". K, M, G and T alone are binary.
std::optional<uint64_t> parseMemorySize(std::string_view text);

} // namespace evoc

#endif
