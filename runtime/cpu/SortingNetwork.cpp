// Batcher's bitonic network (1968), in the form in which every comparison puts the lesser word
// first. Words past the end would never move, so any number of vectors will do.
#include "runtime/cpu/SortingNetwork.h"

#include "runtime/cpu/Vectors.h"

#include <algorithm>
#include <bit>

namespace evoc {
namespace {

using vectors::Keys;

EVOC_VECTORS Keys lesserOf(Keys a, Keys b) { return a < b ? a : b; }
EVOC_VECTORS Keys greaterOf(Keys a, Keys b) { return a < b ? b : a; }

/// Lane i takes lane `i ^ Bits`.
template <int Bits> EVOC_VECTORS Keys partnersOf(Keys v) {
  return __builtin_shufflevector(v, v, Bits, 1 ^ Bits, 2 ^ Bits, 3 ^ Bits, 4 ^ Bits, 5 ^ Bits,
                                 6 ^ Bits, 7 ^ Bits);
}

template <int Bits, int... Later> EVOC_VECTORS Keys compareLanes(Keys v) {
  constexpr auto from = [](int lane) { return lane < (lane ^ Bits) ? lane : lane + 8; };
  const Keys partners = partnersOf<Bits>(v);
  v = __builtin_shufflevector(lesserOf(v, partners), greaterOf(v, partners), from(0), from(1),
                              from(2), from(3), from(4), from(5), from(6), from(7));
  if constexpr (sizeof...(Later) > 0)
    return compareLanes<Later...>(v);
  return v;
}

EVOC_VECTORS void sortVectors(uint32_t *words, size_t count) {
  using AnyKeys [[gnu::may_alias]] = Keys;
  auto *v = reinterpret_cast<AnyKeys *>(words);
  for (size_t i = 0; i < count; ++i)
    v[i] = compareLanes<1, 3, 1, 7, 2, 1>(v[i]);
  for (size_t run = 1; run < count; run *= 2) {
    for (size_t high = run; high < count; high = (high + 1) | run) {
      const Keys a = v[high ^ (2 * run - 1)], b = partnersOf<7>(v[high]);
      v[high ^ (2 * run - 1)] = lesserOf(a, b);
      v[high] = partnersOf<7>(greaterOf(a, b));
    }
    for (size_t gap = run / 2; gap > 0; gap /= 2) {
      for (size_t high = gap; high < count; high = (high + 1) | gap) {
        const Keys a = v[high - gap], b = v[high];
        v[high - gap] = lesserOf(a, b);
        v[high] = greaterOf(a, b);
      }
    }
    for (size_t i = 0; i < count; ++i)
      v[i] = compareLanes<4, 2, 1>(v[i]);
  }
}

} // namespace

void sortByNetwork(NetworkWords &words, size_t count) {
  const size_t whole = (count + vectors::lanes - 1) / vectors::lanes;
  std::fill(words.begin() + count, words.begin() + whole * vectors::lanes, UINT32_MAX);
  sortVectors(words.data(), whole);
}

} // namespace evoc
