// sin, cos, tan, sinpi, cospi and atan2 for f32. docs/numerics.md gives their errors.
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

namespace detail {

/// x + x^3 P(x^2).
template <class B, size_t Count>
typename B::F32 oddSeries(B &b, typename B::F32 x, const std::array<float, Count> &coefficients) {
  auto square = x * x;
  // Adding +0 costs nothing, and keeps the sign of a zero x when P(0) is negative.
  auto correction = b.fma(polynomial(b, square, coefficients), square, b.f32(0));
  return b.fma(correction, x, x);
}

/// Reduces by a period of pi / 2^halvings (Cody and Waite, 1980), for |x| <= largestFastAngle.
template <class B> ReducedAngle<B> reduce(B &b, typename B::F32 x, unsigned halvings) {
  auto periodsInPi = static_cast<float>(1u << halvings);
  auto periodParts = coefficients::piParts;
  for (float &part : periodParts)
    part /= periodsInPi;
  auto shift = b.f32(roundingShift);
  auto shifted = b.fma(x, b.f32(coefficients::inversePi * periodsInPi), shift);
  auto rest = subtractMultiple(b, x, shifted - shift, periodParts);
  return {b.bits(shifted) << b.u32(31), rest};
}

/// The sine of an angle that was reduced by pi.
template <class B> typename B::F32 sinOfReduced(B &b, ReducedAngle<B> angle) {
  return flipSign(b, oddSeries(b, angle.rest, coefficients::sin), angle.odd);
}

/// The tangent of an angle that was reduced by pi / 2.
template <class B> typename B::F32 tanOfReduced(B &b, ReducedAngle<B> angle) {
  auto tangent = oddSeries(b, angle.rest, coefficients::tan);
  auto turned = b.f32(-1) / tangent;
  return b.select(angle.odd == b.u32(0), tangent, turned);
}

struct HugeSin {
  static constexpr std::string_view name = "evoc_huge_sin";
  template <class B> typename B::F32 operator()(B &b, typename B::F32 x) const {
    return sinOfReduced(b, reduceHuge(b, x, 0, 0));
  }
};

struct HugeCos {
  static constexpr std::string_view name = "evoc_huge_cos";
  template <class B> typename B::F32 operator()(B &b, typename B::F32 x) const {
    return sinOfReduced(b, reduceHuge(b, b.abs(x), quarterTurn, 0));
  }
};

struct HugeTan {
  static constexpr std::string_view name = "evoc_huge_tan";
  template <class B> typename B::F32 operator()(B &b, typename B::F32 x) const {
    return tanOfReduced(b, reduceHuge(b, x, 0, 1));
  }
};

template <class Slow, class B>
typename B::F32 unlessHuge(B &b, typename B::F32 usual, typename B::F32 x) {
  return b.template rarely<Slow>(b.abs(x) > b.f32(largestFastAngle), usual, x);
}

/// x less the nearest even integer, which is exact and in [-1, 1].
template <class B> typename B::F32 reduceByTwo(B &b, typename B::F32 x) {
  return b.fma(b.roundEven(x * b.f32(0.5f)), b.f32(-2), x);
}

/// sin(pi x) for |x| <= 1/2.
template <class B> typename B::F32 sinpiOfReduced(B &b, typename B::F32 x) {
  return x * polynomial(b, x * x, coefficients::sinpi);
}

} // namespace detail

template <class B> typename B::F32 sin(B &b, typename B::F32 x) {
  using namespace detail;
  return unlessHuge<HugeSin>(b, sinOfReduced(b, reduce(b, x, 0)), x);
}

/// (-1)^n sin((n + 1/2) pi - |x|), with n = floor(|x| / pi).
template <class B> typename B::F32 cos(B &b, typename B::F32 x) {
  using namespace detail;
  // Floats are integers from 2^23 on, but 2^23 - 1/2 is a float too. So one fma takes off the half
  // and rounds, and one subtraction gives n + 1/2. Only |x| < pi / 4 falls short of 2^23.
  auto size = b.abs(x);
  auto shift = b.f32(0x1p23f - 0.5f);
  auto shifted = atLeast(b, b.fma(size, b.f32(coefficients::inversePi), shift), b.f32(0x1p23f));
  auto negatedMultiple = shift - shifted;
  auto rest = subtractMultiple(b, -size, negatedMultiple, coefficients::piParts);
  auto usual = sinOfReduced(b, ReducedAngle<B>{b.bits(shifted) << b.u32(31), rest});
  return unlessHuge<HugeCos>(b, usual, x);
}

template <class B> typename B::F32 tan(B &b, typename B::F32 x) {
  using namespace detail;
  return unlessHuge<HugeTan>(b, tanOfReduced(b, reduce(b, x, 1)), x);
}

/// sin(pi x). At an integer it is a zero with the sign of x.
template <class B> typename B::F32 sinpi(B &b, typename B::F32 x) {
  using namespace detail;
  auto rest = reduceByTwo(b, b.abs(x));
  // Reflects what lies beyond 1/2 or -1/2 back inside.
  rest = atMost(b, rest, b.f32(1) - rest);
  rest = atLeast(b, rest, b.f32(-1) - rest);
  auto result = sinpiOfReduced(b, rest);
  return flipSign(b, result, signBit(b, x));
}

/// cos(pi x). Halfway between integers it is +0.
template <class B> typename B::F32 cospi(B &b, typename B::F32 x) {
  using namespace detail;
  return sinpiOfReduced(b, b.f32(0.5f) - b.abs(reduceByTwo(b, x)));
}

/// The angle of the point (x, y), with the special cases of C99's `atan2`.
template <class B> typename B::F32 atan2(B &b, typename B::F32 y, typename B::F32 x) {
  using namespace detail;
  constexpr float pi = std::numbers::pi_v<float>;
  auto height = b.abs(y);
  auto width = b.abs(x);
  auto steep = height > width;
  auto shorter = b.select(steep, width, height);
  auto longer = b.select(steep, height, width);
  auto ratio = shorter / longer;
  // Dividing would give NaN for two zeros or two infinities.
  auto ratioIfEqual = b.select(height == b.f32(0), b.f32(0), b.f32(1));
  ratio = b.select(height == width, ratioIfEqual, ratio);

  auto angle = oddSeries(b, ratio, coefficients::atan);
  angle = b.select(steep, b.f32(pi / 2) - angle, angle);
  auto mirrored = b.f32(pi) - angle;
  angle = b.select(signBit(b, x) == b.u32(0), angle, mirrored);
  return flipSign(b, angle, signBit(b, y));
}

} // namespace evoc::numerics

#endif
