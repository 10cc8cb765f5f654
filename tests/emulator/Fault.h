// How the emulator refuses: an exception that the driver's entry points turn into an error code.

#ifndef EVOC_TESTS_EMULATOR_FAULT_H
#define EVOC_TESTS_EMULATOR_FAULT_H

#include <array>
#include <charconv>
#include <cstdint>
#include <cuda.h>
#include <string>
#include <string_view>
#include <type_traits>

namespace evoc::emulator {

struct Fault {
  CUresult code;
  std::string cause;
};

/// The code for what hardware would let pass in silence: races, unwritten values, divergence.
constexpr CUresult undefinedBehaviour = CUDA_ERROR_LAUNCH_FAILED;

/// Joins strings and integers.
template <class... Parts> std::string concat(const Parts &...parts) {
  std::string text;
  [[maybe_unused]] auto append = [&](const auto &part) {
    if constexpr (std::is_integral_v<std::decay_t<decltype(part)>>)
      text += std::to_string(part);
    else
      text += std::string_view(part);
  };
  (append(parts), ...);
  return text;
}

inline std::string hex(uint64_t value) {
  std::array<char, 16> digits{};
  return "0x" + std::string(digits.data(),
                            std::to_chars(digits.data(), digits.data() + 16, value, 16).ptr);
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(CUresult code, const Parts &...parts) {
  throw Fault{code, concat(parts...)};
}

} // namespace evoc::emulator

#endif
