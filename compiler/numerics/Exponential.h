// exp, log, tanh and pow for f32. docs/numerics.md gives their errors.
#ifndef EVOC_COMPILER_NUMERICS_EXPONENTIAL_H
#define EVOC_COMPILER_NUMERICS_EXPONENTIAL_H

#include "compiler/numerics/Coefficients.h"
#include "compiler/numerics/FloatParts.h"

namespace evoc::numerics {
namespace detail {

/// The number n ln(2) + rest, with |rest| <= ln(2) / 2.
template <class B> struct ReducedByLn2 {
  /// Holds n + bias in its low 22 bits.
  typename B::U32 biased;
  typename B::F32 rest;
};

template <class B> ReducedByLn2<B> reduceByLn2(B &b, typename B::F32 x, uint32_t bias) {
  auto shift = b.f32(roundingShift + static_cast<float>(bias));
  auto shifted = b.fma(x, b.f32(coefficients::inverseLn2), shift);
  auto rest = subtractMultiple(b, x, shifted - shift, coefficients::ln2Parts);
  return {b.bits(shifted), rest};
}

/// Splits a positive finite number, which may be denormal.
template <class B> NearPowerOfTwo<B> split(B &b, typename B::F32 x) {
  auto denormal = x < b.f32(std::numeric_limits<float>::min());
  auto normal = b.select(denormal, x * b.f32(0x1p23f), x);
  return splitNormal(b, normal, b.select(denormal, b.u32(23), b.u32(0)));
}

/// The logarithm, in any base, of a number that is not positive and finite.
template <class B> typename B::F32 logOfSpecial(B &b, typename B::F32 x) {
  auto unlessZero = b.select(x < b.f32(0), b.f32(notANumber), x);
  return b.select(x == b.f32(0), b.f32(-infinity), unlessZero);
}

template <class B> typename B::Mask isPositiveAndFinite(B &b, typename B::F32 x) {
  return b.bits(x) - b.u32(1) < b.u32(0x7F7FFFFF);
}

/// log2(x) to 37 bits: `pow` multiplies its error by up to 150.
template <class B> typename B::F64 wideLog2(B &b, typename B::F32 x) {
  auto [exponent, fraction] = split(b, x);
  auto usual = isPositiveAndFinite(b, x);
  // A special value goes in as the exponent, where it swamps the finite fraction.
  auto whole = b.widen(b.select(usual, exponent, logOfSpecial(b, x)));
  auto wideFraction = b.widen(fraction);
  auto z = wideFraction / (wideFraction + b.f64(2));
  return b.fma(z, polynomial(b, z * z, coefficients::powLog2), whole);
}

/// 2^x to 34 bits, rounded to f32.
template <class B> typename B::F32 narrowExp2(B &b, typename B::F64 x) {
  x = atMost(b, atLeast(b, x, b.f64(-200)), b.f64(200));
  auto shift = b.f64(0x1.8p52 + 1023);
  auto shifted = x + shift;
  auto rest = x - (shifted - shift);
  auto power = b.fma(polynomial(b, rest, coefficients::powExp2), rest, b.f64(1));
  return b.narrow(power * b.fromBits(b.bits(shifted) << b.u64(52)));
}

} // namespace detail

template <class B> typename B::F32 exp(B &b, typename B::F32 x) {
  using namespace detail;
  // Past these bounds the result is 0 or infinity.
  x = atMost(b, atLeast(b, x, b.f32(-104)), b.f32(89));
  auto [biased, rest] = reduceByLn2(b, x, 2 * exponentBias);
  auto slope = b.fma(polynomial(b, rest, coefficients::expm1), rest, b.f32(1));
  auto nearOne = b.fma(slope, rest, b.f32(1));
  // 2^n may not be a normal number, but each of its two halves is.
  auto firstHalf = (biased >> b.u32(1)) << b.u32(mantissaBits);
  auto secondHalf = (biased << b.u32(mantissaBits)) - firstHalf;
  auto halfScaled = nearOne * b.fromBits(firstHalf);
  return halfScaled * b.fromBits(secondHalf);
}

template <class B> typename B::F32 log(B &b, typename B::F32 x) {
  using namespace detail;
  auto [exponent, fraction] = split(b, x);
  auto curve = polynomial(b, fraction, coefficients::log1p);
  auto ofMantissa = b.fma(curve, fraction * fraction, fraction);
  auto result = b.fma(exponent, b.f32(coefficients::ln2), ofMantissa);
  auto special = logOfSpecial(b, x);
  return b.select(isPositiveAndFinite(b, x), result, special);
}

/// q / (q + 2) with q = exp(2|x|) - 1, which does not cancel near zero.
template <class B> typename B::F32 tanh(B &b, typename B::F32 x) {
  using namespace detail;
  // From here on the result rounds to 1.
  auto size = atMost(b, b.abs(x), b.f32(10));
  auto [biased, rest] = reduceByLn2(b, size + size, exponentBias);
  auto curve = polynomial(b, rest, coefficients::expm1);
  auto ofRest = b.fma(curve, rest * rest, rest);
  auto scale = b.fromBits(biased << b.u32(mantissaBits));
  auto q = b.fma(ofRest, scale, scale - b.f32(1));
  auto result = q / (q + b.f32(2));
  return flipSign(b, result, signBit(b, x));
}

/// Has the special cases of C99's `pow`. A result that f32 can hold exactly is exact.
template <class B> typename B::F32 pow(B &b, typename B::F32 x, typename B::F32 y) {
  using namespace detail;
  auto size = b.abs(x);
  auto logarithm = wideLog2(b, size);
  auto result = narrowExp2(b, logarithm * b.widen(y));

  auto whole = b.floor(y) == y;
  auto half = y * b.f32(0.5f);
  auto halfIsFraction = b.floor(half) != half;
  auto odd = whole && halfIsFraction;
  // Where the product above was 0 * infinity or 0 * NaN.
  auto sizeIsOne = size == b.f32(1);
  result = b.select(sizeIsOne || y == b.f32(0), b.f32(1), result);
  result = flipSign(b, result, b.select(odd, signBit(b, x), b.u32(0)));
  auto negative = isPositiveAndFinite(b, -x);
  return b.select(negative && !whole, b.f32(notANumber), result);
}

} // namespace evoc::numerics

#endif
