// Converts to and from f16 and bf16, whose bits are held in the low half of a U32.
//
// Narrowing rounds to nearest with ties to even, keeps denormals, overflows to infinity and leaves
// the high half zero. Widening is exact and ignores the high half. NaN stays NaN.
#ifndef EVOC_COMPILER_NUMERICS_STORAGE_H
#define EVOC_COMPILER_NUMERICS_STORAGE_H

#include "compiler/numerics/FloatParts.h"

namespace evoc::numerics {
namespace detail {

/// How many more mantissa bits f32 has than f16.
constexpr uint32_t halfDroppedBits = 13;
/// The difference between their exponents' biases, in the place of an f32's exponent.
constexpr uint32_t halfRebias = (exponentBias - 15) << mantissaBits;

/// bits / 2^count, to nearest with ties to even. A carry out of a mantissa raises the exponent.
template <class B> typename B::U32 dropBits(B &b, typename B::U32 bits, uint32_t count) {
  auto odd = (bits >> b.u32(count)) & b.u32(1);
  return (bits + odd + b.u32((1u << (count - 1)) - 1)) >> b.u32(count);
}

} // namespace detail

template <class B> typename B::U32 toHalf(B &b, typename B::F32 x) {
  using namespace detail;
  // 2^16 turns into the bits of infinity.
  auto size = atMost(b, b.abs(x), b.f32(0x1p16f));
  auto normal = dropBits(b, b.bits(size) - b.u32(halfRebias), halfDroppedBits);
  // The floats above 1/2 are 2^-24 apart, as the denormals of f16 are, so this sum rounds for us.
  auto denormal = b.bits(size + b.f32(0.5f)) - b.u32(std::bit_cast<uint32_t>(0.5f));
  auto half = b.select(size < b.f32(0x1p-14f), denormal, normal);
  half = b.select(size <= b.f32(infinity), half, b.u32(0x7E00));
  return half | (signBit(b, x) >> b.u32(16));
}

template <class B> typename B::F32 fromHalf(B &b, typename B::U32 half) {
  using namespace detail;
  auto sizeBits = half & b.u32(0x7FFF);
  // Adding the difference twice takes an exponent of all ones to all ones.
  auto rebias = b.select(sizeBits >= b.u32(0x7C00), b.u32(2 * halfRebias), b.u32(halfRebias));
  auto normal = b.fromBits((sizeBits << b.u32(halfDroppedBits)) + rebias);
  auto denormal = b.signedToF32(sizeBits) * b.f32(0x1p-24f);
  auto size = b.select(sizeBits < b.u32(0x400), denormal, normal);
  return flipSign(b, size, signBit(b, half << b.u32(16)));
}

template <class B> typename B::U32 toBFloat(B &b, typename B::F32 x) {
  using namespace detail;
  auto rounded = dropBits(b, b.bits(x), 16);
  return b.select(b.abs(x) <= b.f32(infinity), rounded, b.u32(0x7FC0));
}

template <class B> typename B::F32 fromBFloat(B &b, typename B::U32 bfloat) {
  return b.fromBits(bfloat << b.u32(16));
}

/// Rounds towards zero, and sets the last bit if that lost anything. Narrowing the result to f16 or
/// bf16 gives what one rounding of x would (Boldo and Melquiond, 2008).
template <class B> typename B::F32 narrowToOdd(B &b, typename B::F64 x) {
  auto nearest = b.narrow(x);
  auto size = b.abs(x);
  auto rounded = b.abs(b.widen(nearest));
  auto bits = b.bits(nearest);
  bits = bits - b.select(rounded > size, b.u32(1), b.u32(0));
  return b.fromBits(bits | b.select(rounded != size, b.u32(1), b.u32(0)));
}

} // namespace evoc::numerics

#endif
