// Turns random words into uniform, normal and integer values.
#ifndef EVOC_COMPILER_NUMERICS_DISTRIBUTIONS_H
#define EVOC_COMPILER_NUMERICS_DISTRIBUTIONS_H

#include "compiler/numerics/Coefficients.h"
#include "compiler/numerics/Exponential.h"
#include "compiler/numerics/FloatParts.h"
#include "compiler/numerics/Trigonometric.h"

#include <array>

namespace evoc::numerics {
namespace detail {

/// The number in [1, 2) whose mantissa is the top 52 bits of `bits`.
template <class B> typename B::F64 fromOneToTwo(B &b, typename B::U64 bits) {
  return b.fromBits(bits >> b.u64(12) | b.u64(std::bit_cast<uint64_t>(1.0)));
}

} // namespace detail

/// high * 2^32 + low.
template <class B> typename B::U64 joinWords(B &b, typename B::U32 low, typename B::U32 high) {
  return b.widen(high) << b.u64(32) | b.widen(low);
}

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

/// A multiple of 2^-52 in [0, 1).
template <class B> typename B::F64 unitUniform64(B &b, typename B::U64 bits) {
  return detail::fromOneToTwo(b, bits) - b.f64(1);
}
template <class B> typename B::F64 unitUniform64(B &b, typename B::U32 low, typename B::U32 high) {
  return unitUniform64(b, joinWords(b, low, high));
}

/// Two independent standard normals in f64: r cos(pi t) and r sin(pi t).
///
/// With u the uniform of `first`, r = sqrt(-2 ln(u + 2^-53)), which is at most 8.58 in size
/// and never zero. Its sign is the lowest bit of `first`, which u leaves unused. t is the uniform
/// of `second`, less 1/2.
template <class B>
std::array<typename B::F64, 2> normalPair64(B &b, typename B::U64 first, typename B::U64 second) {
  using namespace detail;
  auto u = fromOneToTwo(b, first) - b.f64(1 - 0x1p-53);
  auto radius = b.sqrt(logOfSplit(b, splitNormal(b, u)) * b.f64(-2));
  radius = flipSign(b, radius, first << b.u64(63));

  auto t = fromOneToTwo(b, second) - b.f64(1.5);
  auto cosine = sinpiOfReduced(b, b.f64(0.5) - b.abs(t));
  auto sine = sinpiOfReduced(b, t);
  return {radius * cosine, radius * sine};
}
template <class B>
std::array<typename B::F64, 2> normalPair64(B &b, typename B::U32 w0, typename B::U32 w1,
                                            typename B::U32 w2, typename B::U32 w3) {
  return normalPair64(b, joinWords(b, w0, w1), joinWords(b, w2, w3));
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
