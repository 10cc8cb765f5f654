// The instruction sets that there is CPU code for, by their names as in CpuCode::level.
#ifndef EVOC_RUNTIME_SUPPORT_LEVELS_H
#define EVOC_RUNTIME_SUPPORT_LEVELS_H

#include <algorithm>
#include <array>
#include <string_view>

namespace evoc {

constexpr std::array<std::string_view, 3> cpuLevels{"x86-64-v3", "x86-64-v4", "aarch64"};

/// The least that this build of the runtime can work with.
#ifdef __aarch64__
constexpr std::string_view baselineLevel = "aarch64";
#else
constexpr std::string_view baselineLevel = "x86-64-v3";
#endif

inline bool isCpuLevel(std::string_view name) { return std::ranges::count(cpuLevels, name) > 0; }

inline std::string_view describeLevel(std::string_view level) {
  return level == "x86-64-v3" ? "AVX2" : level == "x86-64-v4" ? "AVX-512" : "NEON";
}

/// Whether this processor and its operating system can run code of that level.
bool hostSupports(std::string_view level);

} // namespace evoc

#endif
