// FrontsKernel on the CPU.
#ifndef EVOC_RUNTIME_CPU_FRONTS_H
#define EVOC_RUNTIME_CPU_FRONTS_H

#include <cstddef>
#include <cstdint>

namespace evoc {

/// A FrontsKernel, with its buffers found.
struct FrontsCall {
  int32_t points, objectives, enough;
  const int32_t *keys, *order;
  int32_t *result;
  std::byte *scratch;

  int32_t keyOf(int32_t point, int32_t objective) const {
    return keys[static_cast<size_t>(objective) * points + point];
  }
};

/// Needs `baselineLevel`.
void numberFronts(const FrontsCall &call);

} // namespace evoc

#endif
