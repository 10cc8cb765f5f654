// Numbers held as the sum of two F64, for steps that need more than 53 bits (Dekker, 1971).
#ifndef EVOC_COMPILER_NUMERICS_DOUBLEDOUBLE_H
#define EVOC_COMPILER_NUMERICS_DOUBLEDOUBLE_H

#include <array>

namespace evoc::numerics::detail {

/// high + low, where `low` is a few ulps of `high` at most.
template <class B> struct DoubleDouble {
  typename B::F64 high;
  typename B::F64 low;
};

/// Exact if |large| >= |small|, or if `large` is zero.
template <class B> DoubleDouble<B> exactSum(typename B::F64 large, typename B::F64 small) {
  auto high = large + small;
  return {high, small - (high - large)};
}

template <class B> DoubleDouble<B> exactProduct(B &b, typename B::F64 x, typename B::F64 y) {
  auto high = x * y;
  return {high, b.fma(x, y, -high)};
}

template <class B> DoubleDouble<B> multiply(B &b, DoubleDouble<B> x, DoubleDouble<B> y) {
  auto [high, low] = exactProduct(b, x.high, y.high);
  return {high, b.fma(x.high, y.low, b.fma(x.low, y.high, low))};
}

/// x * y + the sum of `parts`. The result must be within a factor of two of parts[0].
template <class B>
DoubleDouble<B> multiplyAdd(B &b, typename B::F64 x, typename B::F64 y,
                            const std::array<double, 2> &parts) {
  auto addend = b.f64(parts[0]);
  auto high = b.fma(x, y, addend);
  auto low = b.fma(x, y, addend - high);
  return {high, parts[1] == 0 ? low : low + b.f64(parts[1])};
}

} // namespace evoc::numerics::detail

#endif
