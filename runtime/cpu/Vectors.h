// Eight lanes of 32 bits for the runtime's own kernels: AVX2 on x86-64, and two NEON registers on
// AArch64.
#ifndef EVOC_RUNTIME_CPU_VECTORS_H
#define EVOC_RUNTIME_CPU_VECTORS_H

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>

// An attribute rather than a compiler flag, which would also reach the inline functions that a file
// shares with code that must run anywhere.
#define EVOC_VECTORS __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define EVOC_VECTORS
#endif

namespace evoc::vectors {

constexpr uint32_t lanes = 8;
using Keys = uint32_t __attribute__((vector_size(4 * lanes)));
using Ints = int32_t __attribute__((vector_size(4 * lanes)));

template <class Vector = Keys> EVOC_VECTORS inline Vector load(const void *from) {
  Vector values;
  std::memcpy(&values, from, sizeof values);
  return values;
}

/// One bit for each lane in which a comparison held.
EVOC_VECTORS inline uint32_t laneBits(Ints held) {
#ifdef __x86_64__
  return _mm256_movemask_ps(reinterpret_cast<__m256>(held));
#else
  uint32_t bits = 0;
  for (uint32_t lane = 0; lane < lanes; ++lane)
    bits |= held[lane] & 1 << lane;
  return bits;
#endif
}

/// For each set of lanes, their numbers in order, a byte each.
inline constexpr std::array<uint64_t, 1 << lanes> lanesInSet = [] {
  std::array<uint64_t, 1 << lanes> table{};
  for (uint32_t set = 0; set < table.size(); ++set)
    for (uint32_t lane = lanes; lane-- > 0;)
      if (set >> lane & 1)
        table[set] = table[set] << 8 | lane;
  return table;
}();

/// Writes `first` plus the number of each lane in the set, and counts them. May write a whole
/// vector.
EVOC_VECTORS inline uint32_t listLanes(uint32_t set, uint32_t first, int32_t *to) {
  using Bytes = uint8_t __attribute__((vector_size(lanes)));
  const Keys numbers = __builtin_convertvector(load<Bytes>(&lanesInSet[set]), Keys) + first;
  std::memcpy(to, &numbers, sizeof numbers);
  return std::popcount(set);
}

} // namespace evoc::vectors

#endif
