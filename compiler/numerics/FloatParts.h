// Steps that the elementary functions share: polynomials, signs, exponents and rounding.
#ifndef EVOC_COMPILER_NUMERICS_FLOATPARTS_H
#define EVOC_COMPILER_NUMERICS_FLOATPARTS_H

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace evoc::numerics::detail {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float notANumber = std::numeric_limits<float>::quiet_NaN();
constexpr uint32_t mantissaBits = 23;
constexpr uint32_t mantissaMask = (1u << mantissaBits) - 1;
constexpr uint32_t exponentBias = 127;

/// Adding this to a value below 2^22 in size rounds it to an integer, and leaves that integer in
/// the low bits of the sum. It can ride on an fma, and needs no conversion afterwards.
constexpr float roundingShift = 0x1.8p23f;

template <class B> typename B::F32 constant(B &b, float value) { return b.f32(value); }
template <class B> typename B::F64 constant(B &b, double value) { return b.f64(value); }

/// Horner's rule, with the constant term first in `coefficients`.
template <class B, class Value, class Number, size_t Count>
Value polynomial(B &b, Value x, const std::array<Number, Count> &coefficients) {
  Value sum = constant(b, coefficients.back());
  for (size_t power = Count - 1; power-- > 0;)
    sum = b.fma(sum, x, constant(b, coefficients[power]));
  return sum;
}

/// x - multiple * (the sum of `parts`), largest part first so that the cancellation is exact.
template <class B, size_t Count>
typename B::F32 subtractMultiple(B &b, typename B::F32 x, typename B::F32 multiple,
                                 const std::array<float, Count> &parts) {
  for (float part : parts)
    x = b.fma(multiple, b.f32(-part), x);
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

/// `sign` is 0 or the sign bit alone.
template <class B> typename B::F32 flipSign(B &b, typename B::F32 x, typename B::U32 sign) {
  return b.fromBits(b.bits(x) ^ sign);
}

/// The number 2^exponent * (1 + fraction), with 1 + fraction between sqrt(1/2) and sqrt(2).
template <class B> struct NearPowerOfTwo {
  typename B::F32 exponent;
  typename B::F32 fraction;
};

/// Splits x / 2^scaleBits exactly. `x` is positive, finite and not denormal.
template <class B>
NearPowerOfTwo<B> splitNormal(B &b, typename B::F32 x, typename B::U32 scaleBits) {
  auto rootHalf = b.u32(0x3F3504F3);
  auto offset = rootHalf + (scaleBits << b.u32(mantissaBits));
  auto distance = b.bits(x) - offset;
  auto exponent = b.signedToF32(b.shiftRightSigned(distance, mantissaBits));
  auto mantissa = b.fromBits((distance & b.u32(mantissaMask)) + rootHalf);
  return {exponent, mantissa - b.f32(1)};
}

} // namespace evoc::numerics::detail

#endif
