// Turns random words into uniform, normal and integer values.
#ifndef EVOC_COMPILER_NUMERICS_DISTRIBUTIONS_H
#define EVOC_COMPILER_NUMERICS_DISTRIBUTIONS_H

#include "compiler/numerics/Coefficients.h"
#include "compiler/numerics/FloatParts.h"

#include <array>

namespace evoc::numerics {

/// A multiple of 2^-24 in [0, 1).
template <class B> typename B::F32 unitUniform(B &b, typename B::U32 word) {
  return b.signedToF32(word >> b.u32(8)) * b.f32(0x1p-24f);
}

/// Two independent standard normals (Box and Muller, 1958): r cos(pi t) and r sin(pi t).
///
/// Both words are read as signed. `first` gives r = sqrt(-2 ln(|first | 1| / 2^31)), at most 6.56
/// in size, and the sign of r. That leaves half a circle for t = second / 2^32, which is short
/// enough for two polynomials with no reduction.
template <class B>
std::array<typename B::F32, 2> normalPair(B &b, typename B::U32 first, typename B::U32 second) {
  using namespace detail;
  auto size = b.abs(b.signedToF32(first | b.u32(1)));
  auto [exponent, fraction] = splitNormal(b, size, b.u32(31));
  auto slope = polynomial(b, fraction, coefficients::normalLog2);
  // Short of a factor sqrt(2 ln(2)), which the polynomials below carry.
  auto radius = b.sqrt(b.fma(slope, fraction, -exponent));
  radius = flipSign(b, radius, signBit(b, first));

  auto t = b.signedToF32(second) * b.f32(0x1p-32f);
  auto square = t * t;
  auto cosine = polynomial(b, square, coefficients::normalCos);
  auto sine = t * polynomial(b, square, coefficients::normalSin);
  return {radius * cosine, radius * sine};
}

/// floor((high * 2^32 + low) * n / 2^64): an integer below n, whose chance is within 2^-64 of 1/n.
template <class B>
typename B::U32 scaleToRange(B &b, typename B::U32 low, typename B::U32 high, typename B::U32 n) {
  auto count = b.widen(n);
  auto carry = (b.widen(low) * count) >> b.u64(32);
  return b.narrow((b.widen(high) * count + carry) >> b.u64(32));
}

} // namespace evoc::numerics

#endif
