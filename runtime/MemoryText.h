// The words for a program that does not fit, which are the same for every target.
#ifndef EVOC_RUNTIME_MEMORYTEXT_H
#define EVOC_RUNTIME_MEMORYTEXT_H

#include <cstdint>
#include <string>
#include <string_view>

namespace evoc {

/// "512 bytes", "1.50 MiB", "37.25 GiB".
std::string formatMemorySize(uint64_t bytes);

/// "the program needs ... of memory, and `holder` ...", where `holder` is like "this machine has".
std::string describeShortage(uint64_t neededBytes, std::string_view holder, uint64_t heldBytes,
                             std::string_view largestBuffers);

} // namespace evoc

#endif
