// Lets one template serve F32 and F64. `Real` stands for either, and "wide" means F64.
#ifndef EVOC_COMPILER_NUMERICS_FORMATS_H
#define EVOC_COMPILER_NUMERICS_FORMATS_H

#include <cstdint>
#include <limits>
#include <type_traits>

namespace evoc::numerics::detail {

template <class B, class Real> constexpr bool isWide = std::is_same_v<Real, typename B::F64>;

/// The C++ type of a constant.
template <class B, class Real> using Native = std::conditional_t<isWide<B, Real>, double, float>;
template <class B, class Real> using Limits = std::numeric_limits<Native<B, Real>>;
/// The integer that holds the bits.
template <class B, class Real>
using Bits = std::conditional_t<isWide<B, Real>, typename B::U64, typename B::U32>;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float notANumber = std::numeric_limits<float>::quiet_NaN();
constexpr uint32_t mantissaBits = 23;
constexpr uint32_t mantissaMask = (1u << mantissaBits) - 1;
constexpr uint32_t exponentBias = 127;
constexpr uint32_t mantissaBitsWide = 52;
constexpr uint64_t mantissaMaskWide = (uint64_t{1} << mantissaBitsWide) - 1;
constexpr uint32_t exponentBiasWide = 1023;

template <class B, class Real, class Narrow, class Wide>
constexpr auto byWidth(const Narrow &narrow, const Wide &wide) {
  if constexpr (isWide<B, Real>)
    return wide;
  else
    return narrow;
}

template <class B> typename B::F32 constant(B &b, float value) { return b.f32(value); }
template <class B> typename B::F64 constant(B &b, double value) { return b.f64(value); }

template <class Real, class B> Real real(B &b, double value) {
  return constant(b, static_cast<Native<B, Real>>(value));
}

template <class Real, class B> Bits<B, Real> word(B &b, uint64_t value) {
  if constexpr (isWide<B, Real>)
    return b.u64(value);
  else
    return b.u32(static_cast<uint32_t>(value));
}

} // namespace evoc::numerics::detail

#endif
