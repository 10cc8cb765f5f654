// Floored division and its remainder for f32 and f64, with the results of NumPy's `floor_divide`
// and `mod`.
#ifndef EVOC_COMPILER_NUMERICS_DIVISION_H
#define EVOC_COMPILER_NUMERICS_DIVISION_H

#include "compiler/numerics/FloatParts.h"

#include <string_view>

namespace evoc::numerics {
namespace detail {

/// Every integer up to this one is a float.
template <class B, class Real>
constexpr double largestShortQuotient = uint64_t{1} << Limits<B, Real>::digits;

/// The exact remainder of x >= 0 by y >= 0. `quotient` is x / y, which before rounding is at most
/// `largestShortQuotient`.
template <class B, class Real> Real shortRemainder(B &b, Real x, Real y, Real quotient) {
  // Rounding may have lifted the quotient to the next integer, but no further.
  auto rest = b.fma(-b.floor(quotient), y, x);
  auto negative = rest < real<Real>(b, 0);
  rest = b.select(negative, rest + y, rest);
  // An infinite y gave 0 * infinity.
  return b.select(x < y, x, rest);
}

/// Long division, in `steps` digits of base `largestShortQuotient`. A divisor that overflows on the
/// way up leaves x as it is.
template <class B, class Real> Real longRemainder(B &b, Real x, Real y, int steps) {
  if (steps > 1)
    x = longRemainder(b, x, y * real<Real>(b, largestShortQuotient<B, Real>), steps - 1);
  return shortRemainder(b, x, y, x / y);
}

template <bool Wide> struct HugeRemainder {
  static constexpr std::string_view name = Wide ? "evoc_huge_remainder_f64" : "evoc_huge_remainder";
  template <class B, class Real> Real operator()(B &b, Real x, Real y) const {
    using Format = Limits<B, Real>;
    constexpr int quotientBits = Format::max_exponent - Format::min_exponent + Format::digits;
    return longRemainder(b, x, y, (quotientBits + Format::digits - 1) / Format::digits);
  }
};

/// C99's `fmod`: exact, and with the sign of x.
template <class B, class Real> Real truncatedRemainder(B &b, Real x, Real y) {
  auto size = b.abs(x);
  auto divisor = b.abs(y);
  auto quotient = size / divisor;
  auto rest = shortRemainder(b, size, divisor, quotient);
  auto huge = quotient >= real<Real>(b, largestShortQuotient<B, Real>);
  // A zero divisor has its NaN already.
  auto rare = huge && divisor > real<Real>(b, 0);
  rest = b.template rarely<HugeRemainder<isWide<B, Real>>>(rare, rest, size, divisor);
  return flipSign(b, rest, signBit(b, x));
}

/// Whether a truncated remainder is on the other side of zero from its divisor y.
template <class B, class Real> typename B::Mask opposes(B &b, Real rest, Real y) {
  return flipSign(b, rest, signBit(b, y)) < real<Real>(b, 0);
}

} // namespace detail

/// Has the sign of y, even when it is zero.
template <class B, class Real> Real mod(B &b, Real x, Real y) {
  using namespace detail;
  auto rest = truncatedRemainder(b, x, y);
  auto wrapped = rest + y;
  auto size = b.abs(b.select(opposes(b, rest, y), wrapped, rest));
  return flipSign(b, size, signBit(b, y));
}

/// The quotient that goes with `mod`. It is not floor(x / y): 1 // 0.1 is 9.
template <class B, class Real> Real floorDiv(B &b, Real x, Real y) {
  using namespace detail;
  auto zero = real<Real>(b, 0), one = real<Real>(b, 1);
  auto rest = truncatedRemainder(b, x, y);
  // Dividing x itself by a zero gives the infinity or NaN that is wanted.
  auto quotient = (x - b.select(y == zero, zero, rest)) / y;
  quotient = quotient - b.select(opposes(b, rest, y), one, zero);
  // Two roundings may have left it beside an integer. A tie goes down.
  auto whole = b.floor(quotient);
  whole = whole + b.select(quotient - whole > real<Real>(b, 0.5), one, zero);
  auto size = b.abs(whole);
  auto sign = signBit(b, x);
  return flipSign(b, size, sign ^ signBit(b, y));
}

} // namespace evoc::numerics

#endif
