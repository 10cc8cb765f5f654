// Steps that the elementary functions share: polynomials, signs, exponents and rounding.
#ifndef EVOC_COMPILER_NUMERICS_FLOATPARTS_H
#define EVOC_COMPILER_NUMERICS_FLOATPARTS_H

#include "compiler/numerics/Formats.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace evoc::numerics::detail {

/// Adding this to a value below a third of it in size rounds it to an integer, and leaves that
/// integer in the low bits of the sum. It can ride on an fma, and needs no conversion afterwards.
template <class B, class Real>
constexpr double roundingShift = isWide<B, Real> ? 0x1.8p52 : 0x1.8p23;

/// Horner's rule, with the constant term first in `coefficients`.
template <class B, class Value, class Number, size_t Count>
Value polynomial(B &b, Value x, const std::array<Number, Count> &coefficients) {
  Value sum = constant(b, coefficients.back());
  for (size_t power = Count - 1; power-- > 0;)
    sum = b.fma(sum, x, constant(b, coefficients[power]));
  return sum;
}

/// x - multiple * (the sum of `parts`), largest part first so that the cancellation is exact.
template <class B, class Real, class Number, size_t Count>
Real subtractMultiple(B &b, Real x, Real multiple, const std::array<Number, Count> &parts) {
  for (Number part : parts)
    x = b.fma(multiple, constant(b, -part), x);
  return x;
}

/// These two let a NaN in `x` through, and are each one instruction on x86.
template <class B, class Value> Value atLeast(B &b, Value x, Value bound) {
  return b.select(bound > x, bound, x);
}
template <class B, class Value> Value atMost(B &b, Value x, Value bound) {
  return b.select(bound < x, bound, x);
}

template <class B> typename B::U32 signBit(B &b, typename B::U32 word) {
  return word & b.u32(0x80000000);
}
template <class B> typename B::U32 signBit(B &b, typename B::F32 x) {
  return signBit(b, b.bits(x));
}
template <class B> typename B::U64 signBit(B &b, typename B::U64 word) {
  return word & b.u64(uint64_t{1} << 63);
}
template <class B> typename B::U64 signBit(B &b, typename B::F64 x) {
  return signBit(b, b.bits(x));
}

/// `sign` is 0 or the sign bit alone.
template <class B, class Real> Real flipSign(B &b, Real x, Bits<B, Real> sign) {
  return b.fromBits(b.bits(x) ^ sign);
}

/// An integer below 2^52, less `offset`. AVX2 has no conversion from 64 bits.
template <class B> typename B::F64 smallToF64(B &b, typename B::U64 integer, double offset = 0) {
  return b.fromBits(integer | b.u64(std::bit_cast<uint64_t>(0x1p52))) - b.f64(0x1p52 + offset);
}

/// 2^n, for a normal result. `biased` holds n + the exponent's bias in its low bits.
template <class Real, class B> Real powerOfTwo(B &b, Bits<B, Real> biased) {
  return b.fromBits(biased << word<Real>(b, Limits<B, Real>::digits - 1));
}

/// x * 2^n, for x near 1. `biased` holds n + twice the exponent's bias in its low bits.
template <class B, class Real> Real scaleInHalves(B &b, Real x, Bits<B, Real> biased) {
  // 2^n may not be a normal number, but each of its two halves is.
  auto toExponent = word<Real>(b, Limits<B, Real>::digits - 1);
  auto firstHalf = (biased >> word<Real>(b, 1)) << toExponent;
  auto secondHalf = (biased << toExponent) - firstHalf;
  auto halfScaled = x * b.fromBits(firstHalf);
  return halfScaled * b.fromBits(secondHalf);
}

/// The number 2^exponent * (1 + fraction), with 1 + fraction between sqrt(1/2) and sqrt(2).
template <class Real> struct NearPowerOfTwo {
  Real exponent;
  Real fraction;
};

/// Splits x / 2^scaleBits exactly. `x` is positive, finite and not denormal.
template <class B>
NearPowerOfTwo<typename B::F32> splitNormal(B &b, typename B::F32 x, typename B::U32 scaleBits) {
  auto rootHalf = b.u32(0x3F3504F3);
  auto offset = rootHalf + (scaleBits << b.u32(mantissaBits));
  auto distance = b.bits(x) - offset;
  auto exponent = b.signedToF32(b.shiftRightSigned(distance, mantissaBits));
  auto mantissa = b.fromBits((distance & b.u32(mantissaMask)) + rootHalf);
  return {exponent, mantissa - b.f32(1)};
}

/// Splits x exactly. It is positive, finite and not denormal.
template <class B> NearPowerOfTwo<typename B::F64> splitNormal(B &b, typename B::F64 x) {
  constexpr uint64_t rootHalf = 0x3FE6A09E667F3BCD;
  // The exponent keeps its bias, because AVX2 has no signed shift of 64 bits.
  auto distance = b.bits(x) + b.u64(std::bit_cast<uint64_t>(1.0) - rootHalf);
  auto exponent = smallToF64(b, distance >> b.u64(mantissaBitsWide), exponentBiasWide);
  auto mantissa = b.fromBits((distance & b.u64(mantissaMaskWide)) + b.u64(rootHalf));
  return {exponent, mantissa - b.f64(1)};
}

} // namespace evoc::numerics::detail

#endif
