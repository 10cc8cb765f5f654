// asin and acos for f32 and f64. docs/numerics.md gives their errors.
#ifndef EVOC_COMPILER_NUMERICS_ARCSINE_H
#define EVOC_COMPILER_NUMERICS_ARCSINE_H

#include "compiler/numerics/Coefficients.h"
#include "compiler/numerics/FloatParts.h"

namespace evoc::numerics {
namespace detail {

/// An angle of at most pi / 6 in size, as sine * (1 + excess).
template <class B, class Real> struct SmallArc {
  /// Whether |x| > 1/2. The angle is then acos(|x|) / 2, and otherwise asin(x).
  typename B::Mask isHalved;
  Real sine;
  Real excess;
};

/// Past 1 in size, the square root makes it NaN.
template <class B, class Real> SmallArc<B, Real> smallArcOf(B &b, Real x) {
  auto half = real<Real>(b, 0.5);
  auto size = b.abs(x);
  auto isHalved = size > half;
  auto ofHalved = b.fma(size, real<Real>(b, -0.5), half);
  auto square = b.select(isHalved, ofHalved, x * x);
  auto sine = b.select(isHalved, b.sqrt(ofHalved), x);
  auto curve = polynomial(b, square, byWidth<B, Real>(coefficients::asin, coefficients::asinWide));
  return {isHalved, sine, curve * square};
}

/// pi / 2, as the sum of two numbers.
template <class Real, class B> std::array<Real, 2> rightAngle(B &b) {
  constexpr auto parts = byWidth<B, Real>(coefficients::piParts, coefficients::piPartsWide);
  return {constant(b, parts[0] / 2), constant(b, parts[1] / 2)};
}

} // namespace detail

template <class B, class Real> Real asin(B &b, Real x) {
  using namespace detail;
  auto [isHalved, sine, excess] = smallArcOf(b, b.abs(x));
  auto [high, low] = rightAngle<Real>(b);
  auto direct = b.fma(sine, excess, sine);
  auto doubled = sine + sine;
  auto leading = high - doubled;
  auto complement = leading - b.fma(doubled, excess, -low);
  auto result = b.select(isHalved, complement, direct);
  return flipSign(b, result, signBit(b, x));
}

template <class B, class Real> Real acos(B &b, Real x) {
  using namespace detail;
  auto [isHalved, sine, excess] = smallArcOf(b, x);
  auto [high, low] = rightAngle<Real>(b);
  auto direct = b.fma(sine, excess, sine);
  auto complement = high - (sine + b.fma(sine, excess, -low));
  auto half = b.select(x > real<Real>(b, 0), direct, complement);
  return b.select(isHalved, half + half, complement);
}

} // namespace evoc::numerics

#endif
