// sin, cos, tan, sinpi, cospi, atan2 and atan for f32 and f64. docs/numerics.md gives their errors.
#ifndef EVOC_COMPILER_NUMERICS_TRIGONOMETRIC_H
#define EVOC_COMPILER_NUMERICS_TRIGONOMETRIC_H

#include "compiler/numerics/Coefficients.h"
#include "compiler/numerics/FloatParts.h"
#include "compiler/numerics/PayneHanek.h"

#include <numbers>
#include <string_view>

namespace evoc::numerics {

/// Arguments of sin, cos and tan larger than this take the slow path. Up to here, the error of
/// `inversePi` keeps a reduced angle within the range that the polynomials were fitted on.
constexpr float largestFastAngle = 0x1p18f;
constexpr double largestFastAngleWide = 0x1p40;

namespace detail {

/// x + x^3 P(x^2).
template <class B, class Real, class Number, size_t Count>
Real oddSeries(B &b, Real x, const std::array<Number, Count> &coefficients) {
  auto square = x * x;
  // Adding +0 costs nothing, and keeps the sign of a zero x when P(0) is negative.
  auto correction = b.fma(polynomial(b, square, coefficients), square, real<Real>(b, 0));
  return b.fma(correction, x, x);
}

/// The lowest bit of `x`, moved to the place of the sign.
template <class B, class Real> Bits<B, Real> parityAsSign(B &b, Real x) {
  return b.bits(x) << word<Real>(b, byWidth<B, Real>(31, 63));
}

/// Undoes rounding that lifts a sine past 1. The coefficients for f32 were chosen so that none
/// does, but there are too many f64 to try.
template <class B, class Real> Real keepWithinOne(B &b, Real sine) {
  if constexpr (isWide<B, Real>)
    return atMost(b, atLeast(b, sine, b.f64(-1)), b.f64(1));
  else
    return sine;
}

/// Reduces by a period of pi / 2^halvings (Cody and Waite, 1980), for |x| <= largestFastAngle.
template <class B, class Real> ReducedAngle<B, Real> reduce(B &b, Real x, unsigned halvings) {
  auto periodsInPi = static_cast<Native<B, Real>>(1u << halvings);
  auto periodParts = byWidth<B, Real>(coefficients::piParts, coefficients::piPartsWide);
  for (auto &part : periodParts)
    part /= periodsInPi;
  auto shift = real<Real>(b, roundingShift<B, Real>);
  auto inversePi = byWidth<B, Real>(coefficients::inversePi, coefficients::inversePiWide);
  auto shifted = b.fma(x, constant(b, inversePi * periodsInPi), shift);
  auto rest = subtractMultiple(b, x, shifted - shift, periodParts);
  return {parityAsSign(b, shifted), rest};
}

/// The sine of an angle that was reduced by pi.
template <class B, class Real> Real sinOfReduced(B &b, ReducedAngle<B, Real> angle) {
  auto sine = oddSeries(b, angle.rest, byWidth<B, Real>(coefficients::sin, coefficients::sinWide));
  return flipSign(b, keepWithinOne(b, sine), angle.odd);
}

/// The tangent of an angle that was reduced by pi / 2.
template <class B, class Real> Real tanOfReduced(B &b, ReducedAngle<B, Real> angle) {
  auto tangent =
      oddSeries(b, angle.rest, byWidth<B, Real>(coefficients::tan, coefficients::tanWide));
  auto turned = real<Real>(b, -1) / tangent;
  return b.select(angle.odd == word<Real>(b, 0), tangent, turned);
}

template <bool Wide> struct HugeSin {
  static constexpr std::string_view name = Wide ? "evoc_huge_sin_f64" : "evoc_huge_sin";
  template <class B, class Real> Real operator()(B &b, Real x) const {
    return sinOfReduced(b, reduceHuge(b, x, 0, 0));
  }
};

template <bool Wide> struct HugeCos {
  static constexpr std::string_view name = Wide ? "evoc_huge_cos_f64" : "evoc_huge_cos";
  template <class B, class Real> Real operator()(B &b, Real x) const {
    return sinOfReduced(b, reduceHuge(b, b.abs(x), quarterTurn, 0));
  }
};

template <bool Wide> struct HugeTan {
  static constexpr std::string_view name = Wide ? "evoc_huge_tan_f64" : "evoc_huge_tan";
  template <class B, class Real> Real operator()(B &b, Real x) const {
    return tanOfReduced(b, reduceHuge(b, x, 0, 1));
  }
};

template <template <bool> class Slow, class B, class Real>
Real unlessHuge(B &b, Real usual, Real x) {
  auto limit = constant(b, byWidth<B, Real>(largestFastAngle, largestFastAngleWide));
  return b.template rarely<Slow<isWide<B, Real>>>(b.abs(x) > limit, usual, x);
}

/// x less the nearest even integer, which is exact and in [-1, 1].
template <class B, class Real> Real reduceByTwo(B &b, Real x) {
  return b.fma(b.roundEven(x * real<Real>(b, 0.5)), real<Real>(b, -2), x);
}

/// sin(pi x) for |x| <= 1/2.
template <class B, class Real> Real sinpiOfReduced(B &b, Real x) {
  return x * polynomial(b, x * x, byWidth<B, Real>(coefficients::sinpi, coefficients::sinpiWide));
}

} // namespace detail

template <class B, class Real> Real sin(B &b, Real x) {
  using namespace detail;
  return unlessHuge<HugeSin>(b, sinOfReduced(b, reduce(b, x, 0)), x);
}

/// (-1)^n sin((n + 1/2) pi - |x|), with n = floor(|x| / pi).
template <class B, class Real> Real cos(B &b, Real x) {
  using namespace detail;
  // Floats are integers from 2^23 on, but 2^23 - 1/2 is a float too. So one fma takes off the half
  // and rounds, and one subtraction gives n + 1/2. Only |x| < pi / 4 falls short of 2^23.
  // The same holds for f64 at 2^52.
  constexpr double integers = byWidth<B, Real>(0x1p23, 0x1p52);
  auto inversePi =
      constant(b, byWidth<B, Real>(coefficients::inversePi, coefficients::inversePiWide));
  auto size = b.abs(x);
  auto shift = real<Real>(b, integers - 0.5);
  auto shifted = atLeast(b, b.fma(size, inversePi, shift), real<Real>(b, integers));
  auto negatedMultiple = shift - shifted;
  auto rest = subtractMultiple(b, -size, negatedMultiple,
                               byWidth<B, Real>(coefficients::piParts, coefficients::piPartsWide));
  auto usual = sinOfReduced(b, ReducedAngle<B, Real>{parityAsSign(b, shifted), rest});
  return unlessHuge<HugeCos>(b, usual, x);
}

template <class B, class Real> Real tan(B &b, Real x) {
  using namespace detail;
  return unlessHuge<HugeTan>(b, tanOfReduced(b, reduce(b, x, 1)), x);
}

/// sin(pi x). At an integer it is a zero with the sign of x.
template <class B, class Real> Real sinpi(B &b, Real x) {
  using namespace detail;
  auto rest = reduceByTwo(b, b.abs(x));
  // Reflects what lies beyond 1/2 or -1/2 back inside.
  rest = atMost(b, rest, real<Real>(b, 1) - rest);
  rest = atLeast(b, rest, real<Real>(b, -1) - rest);
  auto result = keepWithinOne(b, sinpiOfReduced(b, rest));
  return flipSign(b, result, signBit(b, x));
}

/// cos(pi x). Halfway between integers it is +0.
template <class B, class Real> Real cospi(B &b, Real x) {
  using namespace detail;
  auto rest = real<Real>(b, 0.5) - b.abs(reduceByTwo(b, x));
  return keepWithinOne(b, sinpiOfReduced(b, rest));
}

/// The angle of the point (x, y), with the special cases of C99's `atan2`.
template <class B, class Real> Real atan2(B &b, Real y, Real x) {
  using namespace detail;
  constexpr double pi = std::numbers::pi_v<Native<B, Real>>;
  auto height = b.abs(y);
  auto width = b.abs(x);
  auto steep = height > width;
  auto shorter = b.select(steep, width, height);
  auto longer = b.select(steep, height, width);
  auto ratio = shorter / longer;
  // Dividing would give NaN for two zeros or two infinities.
  auto ratioIfEqual = b.select(height == real<Real>(b, 0), real<Real>(b, 0), real<Real>(b, 1));
  ratio = b.select(height == width, ratioIfEqual, ratio);

  auto angle = oddSeries(b, ratio, byWidth<B, Real>(coefficients::atan, coefficients::atanWide));
  angle = b.select(steep, real<Real>(b, pi / 2) - angle, angle);
  auto mirrored = real<Real>(b, pi) - angle;
  angle = b.select(signBit(b, x) == word<Real>(b, 0), angle, mirrored);
  return flipSign(b, angle, signBit(b, y));
}

template <class B, class Real> Real atan(B &b, Real x) {
  return atan2(b, x, detail::real<Real>(b, 1));
}

} // namespace evoc::numerics

#endif
