// Reduces an angle of any size by pi, in integers (Payne and Hanek, 1983).
#ifndef EVOC_COMPILER_NUMERICS_PAYNEHANEK_H
#define EVOC_COMPILER_NUMERICS_PAYNEHANEK_H

#include "compiler/numerics/Coefficients.h"
#include "compiler/numerics/FloatParts.h"

#include <numbers>

namespace evoc::numerics::detail {

/// pi / 2 as a phase: an angle counted in units of 2^-64 of a turn, which wraps as the angle does.
constexpr uint64_t quarterTurn = uint64_t{1} << 62;

/// The 32 bits of `inversePiWords` that start `position` bits from its top, for position < 224.
template <class B> typename B::U64 inversePiBitsAt(B &b, typename B::U32 position) {
  const auto &words = coefficients::inversePiWords;
  auto pairAt = [&](uint32_t i) { return b.u64(uint64_t{words[i]} << 32 | words[i + 1]); };
  auto pair = pairAt(0);
  for (uint32_t i = 1; i + 1 < words.size(); ++i)
    pair = b.select(position >= b.u32(32 * i), pairAt(i), pair);
  return (pair << b.widen(position & b.u32(31))) >> b.u64(32);
}

/// The phase of `x`, for |x| >= 1. It means nothing if `x` is not finite.
template <class B> typename B::U64 phaseOf(B &b, typename B::F32 x) {
  auto bits = b.bits(b.abs(x));
  auto mantissa = b.widen((bits & b.u32(mantissaMask)) | b.u32(mantissaMask + 1));
  // The bits of 1 / pi before this one add whole turns. The table's units bit is at position 31.
  auto position = (bits >> b.u32(mantissaBits)) - b.u32(exponentBias + mantissaBits - 31);
  auto high = (mantissa * inversePiBitsAt(b, position)) << b.u64(32);
  auto middle = mantissa * inversePiBitsAt(b, position + b.u32(32));
  auto low = (mantissa * inversePiBitsAt(b, position + b.u32(64))) >> b.u64(32);
  auto phase = high + middle + low;
  auto negated = b.u64(0) - phase;
  return b.select(x < b.f32(0), negated, phase);
}

/// The angle n * period + rest, with |rest| about period / 2 at most.
template <class B> struct ReducedAngle {
  /// The sign bit if n is odd, and otherwise 0.
  typename B::U32 odd;
  typename B::F32 rest;
};

/// Reduces x + `ahead`, a phase, by a period of pi / 2^halvings. Infinity leaves a NaN.
template <class B>
ReducedAngle<B> reduceHuge(B &b, typename B::F32 x, uint64_t ahead, unsigned halvings) {
  auto phase = (phaseOf(b, x) + b.u64(ahead)) << b.u64(halvings);
  auto odd = signBit(b, b.narrow((phase + b.u64(quarterTurn)) >> b.u64(32)));
  // Below its top bit, the phase is a signed fraction of the period.
  auto high = b.signedToF64(b.narrow(phase >> b.u64(31)));
  auto low = b.signedToF64(b.narrow(phase) & b.u32(0x7FFFFFFF));
  auto units = b.fma(high, b.f64(0x1p31), low);
  auto rest = b.narrow(units * b.f64(std::numbers::pi * 0x1p-63 / (1u << halvings)));
  return {odd, b.select(b.abs(x) < b.f32(infinity), rest, b.f32(notANumber))};
}

} // namespace evoc::numerics::detail

#endif
