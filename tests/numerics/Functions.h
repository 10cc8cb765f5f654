// Lists the elementary functions, and measures an error in ulps.
#ifndef EVOC_TESTS_NUMERICS_FUNCTIONS_H
#define EVOC_TESTS_NUMERICS_FUNCTIONS_H

#include "compiler/numerics/Arcsine.h"
#include "compiler/numerics/Division.h"
#include "compiler/numerics/ErrorFunction.h"
#include "compiler/numerics/Exponential.h"
#include "compiler/numerics/Power.h"
#include "compiler/numerics/ScalarBackend.h"
#include "compiler/numerics/Trigonometric.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

// X(name, bound in f32, bound in f64), with the bounds of docs/numerics.md in ulps. MPFR and libm
// know each function by the same name.
#define EVOC_FOR_EACH_UNARY_FUNCTION(X)                                                            \
  X(exp, 1.0, 1.0)                                                                                 \
  X(expm1, 1.3, 2.0)                                                                               \
  X(log, 1.2, 1.5)                                                                                 \
  X(log1p, 1.8, 2.5)                                                                               \
  X(tanh, 2.6, 3.0)                                                                                \
  X(erf, 1.0, 1.5)                                                                                 \
  X(sin, 2.0, 2.5)                                                                                 \
  X(cos, 2.0, 2.5)                                                                                 \
  X(tan, 3.1, 3.5)                                                                                 \
  X(sinpi, 2.4, 3.0)                                                                               \
  X(cospi, 2.4, 3.0)                                                                               \
  X(asin, 2.1, 2.5)                                                                                \
  X(acos, 1.2, 1.5)                                                                                \
  X(atan, 2.1, 2.5)
#define EVOC_FOR_EACH_BINARY_FUNCTION(X) X(pow, 0.52, 1.0) X(atan2, 2.5, 2.5)

namespace evoc::numerics::testing {

/// It has no state, so all tests share one.
inline ScalarBackend b;

/// The functions on plain floats.
namespace ours {
#define EVOC_UNARY(name, ...)                                                                      \
  inline float name(float x) { return numerics::name(b, x); }
EVOC_FOR_EACH_UNARY_FUNCTION(EVOC_UNARY)
#undef EVOC_UNARY
#define EVOC_BINARY(name, ...)                                                                     \
  inline float name(float first, float second) { return numerics::name(b, first, second); }
EVOC_FOR_EACH_BINARY_FUNCTION(EVOC_BINARY)
#undef EVOC_BINARY
} // namespace ours

/// The bits of `x`, with all NaNs as one value.
inline uint32_t canonicalBits(float x) {
  return std::isnan(x) ? 0x7FC00000 : std::bit_cast<uint32_t>(x);
}
inline uint64_t canonicalBits(double x) {
  return std::isnan(x) ? uint64_t{0x7FF8} << 48 : std::bit_cast<uint64_t>(x);
}

/// The gap between the floats around `x`.
inline double ulpAt(double x) {
  double powerOfTwo = std::bit_cast<double>(std::bit_cast<uint64_t>(x) & uint64_t{0x7FF} << 52);
  return std::clamp(powerOfTwo, 0x1p-126, 0x1p127) * 0x1p-23;
}

/// Infinite if the sign is wrong, or if a NaN, an infinity or a zero should have been returned.
inline double errorUlps(float actual, double exact) {
  constexpr double wrong = std::numeric_limits<double>::infinity();
  if (!std::isfinite(exact) || exact == 0)
    return canonicalBits(actual) == canonicalBits(static_cast<float>(exact)) ? 0 : wrong;
  if (std::isnan(actual) || std::signbit(actual) != std::signbit(exact))
    return wrong;
  // An overflow counts as the value that would follow the largest float.
  auto size = [](double x) { return std::min(std::fabs(x), 0x1p128); };
  return std::fabs(size(actual) - size(exact)) / ulpAt(exact);
}

/// How far `pair` is from what docs/numerics.md defines for the two words, in ulps of the radius.
inline double normalErrorUlps(std::array<float, 2> pair, uint32_t first, uint32_t second) {
  double u = static_cast<float>(static_cast<int32_t>(first | 1)) * 0x1p-31;
  double radius = std::copysign(std::sqrt(-2 * std::log(std::fabs(u))), u);
  double angle = std::numbers::pi * static_cast<int32_t>(second) * 0x1p-32;
  if (!std::isfinite(pair[0]) || !std::isfinite(pair[1]))
    return std::numeric_limits<double>::infinity();
  return std::max(std::fabs(pair[0] - radius * std::cos(angle)),
                  std::fabs(pair[1] - radius * std::sin(angle))) /
         ulpAt(radius);
}

/// A repeatable stream of test arguments, the same with every standard library.
class Arguments {
public:
  uint32_t word() {
    // Knuth's 64-bit linear congruential generator.
    state = state * 6364136223846793005 + 1442695040888963407;
    return static_cast<uint32_t>(state >> 32);
  }
  float anyFloat() { return std::bit_cast<float>(word()); }
  float between(double low, double high) {
    return static_cast<float>(low + (high - low) * word() * 0x1p-32);
  }

  /// A base and an exponent whose power is within the range of f32, or just outside it.
  std::array<float, 2> forPow() {
    float base = word() >> 31 ? std::fabs(anyFloat()) : between(0.5, 2);
    return {base, static_cast<float>(between(-152, 130) / std::log2(double{base}))};
  }
  /// A point of any size, in a direction that is seldom along an axis.
  std::array<float, 2> forAtan2() {
    float y = anyFloat();
    return {y, y * between(-4, 4)};
  }

private:
  uint64_t state = 1;
};

/// Adds `x`, the `reach` values on each side of it, and all their negations.
template <class Real> void addAround(std::vector<Real> &values, Real x, int reach) {
  using Bits = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
  for (int step = -reach; step <= reach; ++step) {
    Real value = std::bit_cast<Real>(std::bit_cast<Bits>(x) + step);
    values.insert(values.end(), {value, -value});
  }
}

} // namespace evoc::numerics::testing

#endif
