// The order of scores, as integers: -0 ties with +0, and NaN is last. The interpreter, generated
// code and the runtime's kernels all take it from here.
//
// `B` makes constants and selects, as compiler/numerics/ScalarBackend.h says, and a `Word` is its
// unsigned integer.
#ifndef EVOC_RUNTIME_SUPPORT_SCOREORDER_H
#define EVOC_RUNTIME_SUPPORT_SCOREORDER_H

#include "runtime/support/AnyTarget.h"

#include <cstdint>
#include <type_traits>

namespace evoc {

/// The `B` of code that computes the keys itself.
struct PlainWords {
  using U32 = uint32_t;
  using U64 = uint64_t;
  EVOC_ON_ANY_TARGET U32 u32(uint32_t value) const { return value; }
  EVOC_ON_ANY_TARGET U64 u64(uint64_t value) const { return value; }
  template <class Word> EVOC_ON_ANY_TARGET Word select(bool mask, Word ifSet, Word ifClear) const {
    return mask ? ifSet : ifClear;
  }
};

/// `narrow` as a word of 32 bits, or `wide` as one of 64.
template <class Word, class B>
EVOC_ON_ANY_TARGET Word wordByWidth(B b, uint32_t narrow, uint64_t wide) {
  if constexpr (std::is_same_v<Word, typename B::U32>)
    return b.u32(narrow);
  else
    return b.u64(wide);
}

/// From the bits of an f32 or an f64, to those of a signed integer in the same order.
template <class B, class Word> EVOC_ON_ANY_TARGET Word orderKey(B b, const Word &bits) {
  const Word last = wordByWidth<Word>(b, INT32_MAX, INT64_MAX);
  const Word infinity = wordByWidth<Word>(b, 0x7f800000, 0x7ff0000000000000);
  // Sign and magnitude become two's complement, which has one zero.
  const Word magnitude = bits & last;
  const Word negated = wordByWidth<Word>(b, 0, 0) - magnitude;
  const Word key = b.select(bits > last, negated, magnitude);
  return b.select(magnitude > infinity, last, key);
}

/// No place is past this one, which is that of NaN.
constexpr uint32_t lastPlace = UINT32_MAX;

/// From the bits of an f32 or an i32, to an unsigned number that is lower for a better score.
template <class B, class Word>
EVOC_ON_ANY_TARGET Word placeOfScore(B b, const Word &bits, bool isFloat, bool largest) {
  constexpr uint32_t sign = 0x80000000;
  // Negating reverses the order of floats, and inverting the bits that of ints. Both are computed,
  // so that a GPU needs no branch.
  const Word ofFloat = orderKey(b, bits ^ (largest ? b.u32(sign) : b.u32(0)));
  const Word ofInt = bits ^ (largest ? b.u32(UINT32_MAX) : b.u32(0));
  return (isFloat ? ofFloat : ofInt) ^ b.u32(sign);
}

} // namespace evoc

#endif
