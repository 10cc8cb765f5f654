// exp, expm1, log, log1p and tanh for f32 and f64. docs/numerics.md gives their errors.
#ifndef EVOC_COMPILER_NUMERICS_EXPONENTIAL_H
#define EVOC_COMPILER_NUMERICS_EXPONENTIAL_H

#include "compiler/numerics/Coefficients.h"
#include "compiler/numerics/FloatParts.h"

namespace evoc::numerics {
namespace detail {

/// The number n ln(2) + rest, with |rest| <= ln(2) / 2.
template <class B, class Real> struct ReducedByLn2 {
  /// Holds n + bias in its low 22 bits.
  Bits<B, Real> biased;
  Real rest;
};

template <class B, class Real> ReducedByLn2<B, Real> reduceByLn2(B &b, Real x, uint32_t bias) {
  using namespace coefficients;
  auto shift = real<Real>(b, roundingShift<B, Real> + bias);
  auto shifted = b.fma(x, constant(b, byWidth<B, Real>(inverseLn2, inverseLn2Wide)), shift);
  auto rest = subtractMultiple(b, x, shifted - shift, byWidth<B, Real>(ln2Parts, ln2PartsWide));
  return {b.bits(shifted), rest};
}

/// (exp(x) - 1 - x) / x^2, for |x| <= ln(2) / 2.
template <class B, class Real> Real expCurve(B &b, Real x) {
  return polynomial(b, x, byWidth<B, Real>(coefficients::expm1, coefficients::expm1Wide));
}

/// Splits a positive finite number, which may be denormal.
template <class B> NearPowerOfTwo<typename B::F32> split(B &b, typename B::F32 x) {
  auto denormal = x < b.f32(std::numeric_limits<float>::min());
  auto normal = b.select(denormal, x * b.f32(0x1p23f), x);
  return splitNormal(b, normal, b.select(denormal, b.u32(23), b.u32(0)));
}
template <class B> NearPowerOfTwo<typename B::F64> split(B &b, typename B::F64 x) {
  auto denormal = x < b.f64(std::numeric_limits<double>::min());
  auto [exponent, fraction] = splitNormal(b, b.select(denormal, x * b.f64(0x1p52), x));
  return {exponent - b.select(denormal, b.f64(52), b.f64(0)), fraction};
}

/// The logarithm, in any base, of a number that is not positive and finite.
template <class B, class Real> Real logOfSpecial(B &b, Real x) {
  auto zero = real<Real>(b, 0);
  auto unlessZero = b.select(x < zero, real<Real>(b, notANumber), x);
  return b.select(x == zero, real<Real>(b, -infinity), unlessZero);
}

template <class B> typename B::Mask isPositiveAndFinite(B &b, typename B::F32 x) {
  return b.bits(x) - b.u32(1) < b.u32(0x7F7FFFFF);
}
template <class B> typename B::Mask isPositiveAndFinite(B &b, typename B::F64 x) {
  auto positive = x > b.f64(0);
  return positive && x < b.f64(infinity);
}

/// ln(1 + f) = 2 atanh(z), with z = f / (2 + f). Writing 2 z as f - z f leaves the leading term
/// exact.
template <class B> typename B::F64 logOfSplit(B &b, NearPowerOfTwo<typename B::F64> x) {
  auto z = x.fraction / (x.fraction + b.f64(2));
  auto square = z * z;
  auto curve = polynomial(b, square, coefficients::logWide);
  auto result = b.fma(z, b.fma(curve, square, -x.fraction), x.fraction);
  result = b.fma(x.exponent, b.f64(coefficients::ln2PartsWide[1]), result);
  return b.fma(x.exponent, b.f64(coefficients::ln2PartsWide[0]), result);
}
template <class B> typename B::F32 logOfSplit(B &b, NearPowerOfTwo<typename B::F32> x) {
  auto curve = polynomial(b, x.fraction, coefficients::log1p);
  auto ofMantissa = b.fma(curve, x.fraction * x.fraction, x.fraction);
  return b.fma(x.exponent, b.f32(coefficients::ln2), ofMantissa);
}

} // namespace detail

template <class B, class Real> Real exp(B &b, Real x) {
  using namespace detail;
  // Past these bounds the result is 0 or infinity.
  x = atLeast(b, x, real<Real>(b, byWidth<B, Real>(-104, -746)));
  x = atMost(b, x, real<Real>(b, byWidth<B, Real>(89, 710)));
  auto [biased, rest] = reduceByLn2(b, x, 2 * byWidth<B, Real>(exponentBias, exponentBiasWide));
  auto one = real<Real>(b, 1);
  auto slope = b.fma(expCurve(b, rest), rest, one);
  return scaleInHalves(b, b.fma(slope, rest, one), biased);
}

/// exp(x) - 1, which does not cancel near zero.
template <class B, class Real> Real expm1(B &b, Real x) {
  using namespace detail;
  // Past these bounds the result is -1 or infinity.
  auto bounded = atLeast(b, x, real<Real>(b, byWidth<B, Real>(-20, -40)));
  bounded = atMost(b, bounded, real<Real>(b, byWidth<B, Real>(89, 710)));
  // This finds half of the result, since 2^n may overflow where the result does not.
  auto [biased, rest] =
      reduceByLn2(b, bounded, byWidth<B, Real>(exponentBias, exponentBiasWide) - 1);
  auto scale = powerOfTwo<Real>(b, biased);
  auto linear = b.fma(rest, scale, scale - real<Real>(b, 0.5));
  auto scaled = rest * scale;
  auto half = b.fma(expCurve(b, rest), scaled * rest, linear);
  // The halving would cost a denormal its last bit, and a zero its sign.
  auto tiny = b.abs(x) < real<Real>(b, Limits<B, Real>::epsilon() / 4);
  return b.select(tiny, x, half + half);
}

template <class B, class Real> Real log(B &b, Real x) {
  using namespace detail;
  auto result = logOfSplit(b, split(b, x));
  auto special = logOfSpecial(b, x);
  return b.select(isPositiveAndFinite(b, x), result, special);
}

/// log(1 + x), which keeps the digits of x that the sum would lose.
template <class B, class Real> Real log1p(B &b, Real x) {
  using namespace detail;
  auto one = real<Real>(b, 1);
  auto sum = x + one;
  auto parts = split(b, sum);
  // The fraction is (1 + x) / 2^exponent - 1, which one fma takes from x itself.
  constexpr double bias = byWidth<B, Real>(exponentBias, exponentBiasWide);
  auto biased = b.bits(real<Real>(b, roundingShift<B, Real> + bias) - parts.exponent);
  auto scale = powerOfTwo<Real>(b, biased);
  auto unrounded = b.fma(x, scale, scale - one);
  // For a larger x the 1 no longer matters, and scale - 1 would be rounded.
  auto small = parts.exponent < real<Real>(b, Limits<B, Real>::digits);
  parts.fraction = b.select(small, unrounded, parts.fraction);
  auto result = logOfSplit(b, parts);
  auto special = logOfSpecial(b, sum);
  result = b.select(isPositiveAndFinite(b, sum), result, special);
  return b.select(x == real<Real>(b, 0), x, result);
}

/// q / (q + 2) with q = exp(2|x|) - 1, which does not cancel near zero.
template <class B, class Real> Real tanh(B &b, Real x) {
  using namespace detail;
  // From here on the result rounds to 1.
  auto size = atMost(b, b.abs(x), real<Real>(b, byWidth<B, Real>(10, 20)));
  auto [biased, rest] =
      reduceByLn2(b, size + size, byWidth<B, Real>(exponentBias, exponentBiasWide));
  auto curve = expCurve(b, rest);
  auto ofRest = b.fma(curve, rest * rest, rest);
  auto scale = powerOfTwo<Real>(b, biased);
  auto q = b.fma(ofRest, scale, scale - real<Real>(b, 1));
  auto result = q / (q + real<Real>(b, 2));
  return flipSign(b, result, signBit(b, x));
}

} // namespace evoc::numerics

#endif
