// Reduces an angle of any size by pi, in integers (Payne and Hanek, 1983).
#ifndef EVOC_COMPILER_NUMERICS_PAYNEHANEK_H
#define EVOC_COMPILER_NUMERICS_PAYNEHANEK_H

#include "compiler/numerics/Coefficients.h"
#include "compiler/numerics/DoubleDouble.h"
#include "compiler/numerics/FloatParts.h"

#include <numbers>
#include <vector>

namespace evoc::numerics::detail {

/// pi / 2 as a phase: an angle counted in units of 2^-64 of a turn, which wraps as the angle does.
constexpr uint64_t quarterTurn = uint64_t{1} << 62;

/// Word `i` of `inversePiWords`, and the next one below it.
template <class B> typename B::U64 inversePiPair(B &b, size_t i) {
  const auto &words = coefficients::inversePiWords;
  return b.u64(uint64_t{words[i]} << 32 | words[i + 1]);
}

/// The 32 bits of `inversePiWords` that start `position` bits from its top, for position < 224.
template <class B> typename B::U64 inversePiBitsAt(B &b, typename B::U32 position) {
  auto pair = inversePiPair(b, 0);
  for (uint32_t i = 1; 32 * i < 224; ++i)
    pair = b.select(position >= b.u32(32 * i), inversePiPair(b, i), pair);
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
template <class B, class Real> struct ReducedAngle {
  /// The sign bit if n is odd, and otherwise 0.
  Bits<B, Real> odd;
  Real rest;
};

/// Reduces x + `ahead`, a phase, by a period of pi / 2^halvings. Infinity leaves a NaN.
template <class B>
ReducedAngle<B, typename B::F32> reduceHuge(B &b, typename B::F32 x, uint64_t ahead,
                                            unsigned halvings) {
  auto phase = (phaseOf(b, x) + b.u64(ahead)) << b.u64(halvings);
  auto odd = signBit(b, b.narrow((phase + b.u64(quarterTurn)) >> b.u64(32)));
  // Below its top bit, the phase is a signed fraction of the period.
  auto high = b.signedToF64(b.narrow(phase >> b.u64(31)));
  auto low = b.signedToF64(b.narrow(phase) & b.u32(0x7FFFFFFF));
  auto units = b.fma(high, b.f64(0x1p31), low);
  auto rest = b.narrow(units * b.f64(std::numbers::pi * 0x1p-63 / (1u << halvings)));
  return {odd, b.select(b.abs(x) < b.f32(infinity), rest, b.f32(notANumber))};
}

/// A long fraction in digits of 32 bits, high digit first. No f64 is nearer than 2^-64 of a turn to
/// a multiple of pi / 2, and its mantissa magnifies the error by 2^53, so six digits leave 75 bits.
template <class B> using Digits = std::vector<typename B::U64>;
constexpr size_t phaseDigits = 6;

/// The digits of `inversePiWords` that start `position` bits from its top, for position < 1024.
template <class B> Digits<B> inversePiDigitsAt(B &b, typename B::U64 position) {
  static_assert(coefficients::inversePiWords.size() == 32 + phaseDigits);
  Digits<B> pairs;
  for (size_t i = 0; i + 1 < coefficients::inversePiWords.size(); ++i)
    pairs.push_back(inversePiPair(b, i));
  // A barrel shifter: each bit of the position drops words from the front or from the back.
  for (size_t step = 16; step > 0; step /= 2) {
    auto skip = (position & b.u64(32 * step)) != b.u64(0);
    for (size_t i = 0; i + step < pairs.size(); ++i)
      pairs[i] = b.select(skip, pairs[i + step], pairs[i]);
    pairs.erase(pairs.end() - step, pairs.end());
  }
  auto offset = position & b.u64(31);
  for (auto &pair : pairs)
    pair = (pair << offset) >> b.u64(32);
  return pairs;
}

/// The fraction of a turn in `size`, which is at least 2^21. It means nothing if that is not
/// finite.
template <class B> Digits<B> phaseDigitsOf(B &b, typename B::F64 size) {
  auto width = b.u64(32), mask = b.u64(0xFFFFFFFF);
  auto bits = b.bits(size);
  auto low = bits & mask;
  auto high = ((bits & b.u64(mantissaMaskWide)) | b.u64(mantissaMaskWide + 1)) >> width;
  auto position =
      (bits >> b.u64(mantissaBitsWide)) - b.u64(exponentBiasWide + mantissaBitsWide - 31);
  Digits<B> digits = inversePiDigitsAt(b, position);
  auto carry = b.u64(0), fromHigh = b.u64(0);
  for (size_t i = phaseDigits; i-- > 0;) {
    auto fromLow = low * digits[i] + carry;
    auto column = (fromLow & mask) + fromHigh;
    fromHigh = high * digits[i];
    digits[i] = column & mask;
    carry = fromLow >> width;
    carry = carry + (column >> width);
  }
  return digits;
}

/// The same for f64, except that `ahead` is added to |x|.
template <class B>
ReducedAngle<B, typename B::F64> reduceHuge(B &b, typename B::F64 x, uint64_t ahead,
                                            unsigned halvings) {
  auto size = b.abs(x);
  Digits<B> digits = phaseDigitsOf(b, size);
  // In units of the top digit, with half a period added so that n is rounded to nearest.
  uint64_t halfPeriod = quarterTurn >> (32 + halvings);
  auto top = digits[0] + b.u64((ahead >> 32) + halfPeriod);
  auto odd = signBit(b, top << b.u64(32 + halvings));
  DoubleDouble<B> units = {smallToF64(b, top & b.u64(2 * halfPeriod - 1), halfPeriod), b.f64(0)};
  double weight = 1;
  for (size_t i = 1; i + 1 < phaseDigits; ++i) {
    weight *= 0x1p-32;
    auto sum = exactSum<B>(units.high, smallToF64(b, digits[i]) * b.f64(weight));
    units = {sum.high, units.low + sum.low};
  }
  const auto &pi = coefficients::piPartsWide;
  auto angle = multiply(b, units, {b.f64(pi[0] * 0x1p-31), b.f64(pi[1] * 0x1p-31)});
  auto rest = angle.high + angle.low;
  rest = flipSign(b, rest, signBit(b, x));
  return {odd, b.select(size < b.f64(infinity), rest, b.f64(notANumber))};
}

} // namespace evoc::numerics::detail

#endif
