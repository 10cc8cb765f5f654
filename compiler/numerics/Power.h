// pow for f32 and f64, as 2^(y log2(x)) in more bits than the result has. docs/numerics.md gives
// its errors.
#ifndef EVOC_COMPILER_NUMERICS_POWER_H
#define EVOC_COMPILER_NUMERICS_POWER_H

#include "compiler/numerics/Coefficients.h"
#include "compiler/numerics/DoubleDouble.h"
#include "compiler/numerics/Exponential.h"
#include "compiler/numerics/FloatParts.h"

namespace evoc::numerics {
namespace detail {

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

/// log2(1 + fraction) to 64 bits: `pow` multiplies its error by up to 745.
template <class B> DoubleDouble<B> log2OfMantissa(B &b, typename B::F64 fraction) {
  using namespace coefficients;
  auto inverse = b.f64(1) / (fraction + b.f64(2));
  auto quotient = fraction * inverse;
  auto excess = b.fma(quotient, b.f64(-2), fraction);
  DoubleDouble<B> z = {quotient, b.fma(-quotient, fraction, excess) * inverse};
  auto square = exactProduct(b, z.high, z.high);
  square.low = b.fma(z.high + z.high, z.low, square.low);

  // Horner's rule, with its last two steps in two doubles.
  auto tail = polynomial(b, square.high, powLog2Wide);
  auto cubic = multiplyAdd(b, square.high, tail, powLog2CubicWide);
  cubic.low = b.fma(square.low, tail, cubic.low);
  auto linear = multiplyAdd(b, square.high, cubic.high, powLog2LinearWide);
  linear.low = b.fma(square.low, cubic.high, b.fma(square.high, cubic.low, linear.low));
  return multiply(b, z, linear);
}

/// 2^x to 56 bits, rounded to f64. Where x.high is out of range, x.low may be anything.
template <class B> typename B::F64 exp2OfSum(B &b, DoubleDouble<B> x) {
  using namespace coefficients;
  auto high = atMost(b, atLeast(b, x.high, b.f64(-1100)), b.f64(1100));
  auto low = b.select(high == x.high, x.low, b.f64(0));
  auto shift = b.f64(roundingShift<B, typename B::F64> + 2 * exponentBiasWide);
  auto shifted = high + shift;
  auto rest = high - (shifted - shift);

  auto slope = multiplyAdd(b, rest, polynomial(b, rest, powExp2Wide), ln2PartsWide);
  auto power = multiplyAdd(b, rest, slope.high, {1, 0});
  power.low = b.fma(rest, slope.low, power.low);
  // `low` is so small that 2^low is 1 + low ln(2).
  power.low = b.fma(power.high, low * b.f64(ln2PartsWide[0]), power.low);
  return scaleInHalves(b, power.high + power.low, b.bits(shifted));
}

/// size^y for size >= 0. It is NaN where y log2(size) is 0 * infinity.
template <class B> typename B::F32 powOfSize(B &b, typename B::F32 size, typename B::F32 y) {
  auto logarithm = wideLog2(b, size);
  return narrowExp2(b, logarithm * b.widen(y));
}
template <class B> typename B::F64 powOfSize(B &b, typename B::F64 size, typename B::F64 y) {
  auto [exponent, fraction] = split(b, size);
  auto ofMantissa = log2OfMantissa(b, fraction);
  auto logarithm = exactSum<B>(exponent, ofMantissa.high);
  auto usual = isPositiveAndFinite(b, size);
  auto product = exactProduct(b, b.select(usual, logarithm.high, logOfSpecial(b, size)), y);
  product.low = b.fma(logarithm.low + ofMantissa.low, y, product.low);
  return exp2OfSum(b, product);
}

} // namespace detail

/// Has the special cases of C99's `pow`. A result that the type can hold exactly is exact.
template <class B, class Real> Real pow(B &b, Real x, Real y) {
  using namespace detail;
  auto size = b.abs(x);
  auto result = powOfSize(b, size, y);

  auto whole = b.floor(y) == y;
  auto half = y * real<Real>(b, 0.5);
  auto halfIsFraction = b.floor(half) != half;
  auto odd = whole && halfIsFraction;
  // Where the power above came from 0 * infinity or 0 * NaN.
  auto one = real<Real>(b, 1);
  auto sizeIsOne = size == one;
  result = b.select(sizeIsOne || y == real<Real>(b, 0), one, result);
  result = flipSign(b, result, b.select(odd, signBit(b, x), word<Real>(b, 0)));
  auto negative = isPositiveAndFinite(b, -x);
  return b.select(negative && !whole, real<Real>(b, notANumber), result);
}

} // namespace evoc::numerics

#endif
