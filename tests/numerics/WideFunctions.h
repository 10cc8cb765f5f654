// The elementary functions on doubles, their test arguments, and their errors in ulps.
#ifndef EVOC_TESTS_NUMERICS_WIDEFUNCTIONS_H
#define EVOC_TESTS_NUMERICS_WIDEFUNCTIONS_H

#include "tests/numerics/Functions.h"

namespace evoc::numerics::testing::wide {

namespace ours {
#define EVOC_UNARY(name, ...)                                                                      \
  inline double name(double x) { return numerics::name(b, x); }
EVOC_FOR_EACH_UNARY_FUNCTION(EVOC_UNARY)
#undef EVOC_UNARY
#define EVOC_BINARY(name, ...)                                                                     \
  inline double name(double first, double second) { return numerics::name(b, first, second); }
EVOC_FOR_EACH_BINARY_FUNCTION(EVOC_BINARY)
#undef EVOC_BINARY
} // namespace ours

/// Holds an exact result to a thousandth of an ulp.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

/// The gap between the doubles around `x`.
inline Exact ulpAt(Exact x) {
  return std::ldexp(1.0L, std::clamp(std::ilogb(x), -1022, 1023) - 52);
}

/// Infinite if the sign is wrong, or if a NaN, an infinity or a zero should have been returned.
inline double errorUlps(double actual, Exact exact) {
  constexpr double wrong = std::numeric_limits<double>::infinity();
  if (!std::isfinite(exact) || exact == 0)
    return canonicalBits(actual) == canonicalBits(static_cast<double>(exact)) ? 0 : wrong;
  if (std::isnan(actual) || std::signbit(actual) != std::signbit(exact))
    return wrong;
  // An overflow counts as the value that would follow the largest double.
  auto size = [](Exact x) { return std::min(std::fabs(x), 0x1p1024L); };
  return static_cast<double>(std::fabs(size(actual) - size(exact)) / ulpAt(exact));
}

/// How far `pair` is from what docs/numerics.md defines for the words, in ulps of the radius.
inline double normalErrorUlps(std::array<double, 2> pair, std::array<uint32_t, 4> words) {
  auto uniform = [&](int i) {
    return ((uint64_t{words[i + 1]} << 32 | words[i]) >> 12) * 0x1p-52L;
  };
  Exact radius = (words[0] % 2 ? -1 : 1) * std::sqrt(-2 * std::log(uniform(0) + 0x1p-53L));
  Exact angle = std::numbers::pi_v<Exact> * (uniform(2) - 0.5L);
  if (!std::isfinite(pair[0]) || !std::isfinite(pair[1]))
    return std::numeric_limits<double>::infinity();
  return static_cast<double>(std::max(std::fabs(pair[0] - radius * std::cos(angle)),
                                      std::fabs(pair[1] - radius * std::sin(angle))) /
                             ulpAt(radius));
}

/// A repeatable stream of test arguments, with all 53 bits in use.
class Arguments {
public:
  uint32_t word() { return words.word(); }
  double anyDouble() { return std::bit_cast<double>(longWord()); }
  double between(double low, double high) {
    // Unlike a multiple of 2^-53, this fraction fills its mantissa even when it is small.
    double fraction = static_cast<double>(static_cast<int64_t>(longWord())) * 0x1p-64;
    return (low + high) / 2 + (high - low) * fraction;
  }

  /// In equal shares: any bits, a size from 2^-12 to 2^44, and four ranges around zero.
  double forUnary() {
    constexpr std::array limits = {1.0, 4.0, 40.0, 750.0};
    uint32_t kind = below(limits.size() + 2);
    if (kind < limits.size())
      return between(-limits[kind], limits[kind]);
    if (kind == limits.size())
      return anyDouble();
    int exponent = static_cast<int>(below(57)) - 12;
    return std::ldexp(between(-1, 1), exponent);
  }
  /// A base and an exponent whose power is within the range of f64, or just outside it.
  std::array<double, 2> forPow() {
    uint32_t kind = below(4);
    double base = kind == 0 ? std::fabs(anyDouble()) : between(0.5, 2);
    if (kind == 1)
      base = 1 + std::ldexp(base - 1, -static_cast<int>(below(50)));
    return {base, between(-1077, 1026) / std::log2(base)};
  }
  /// A point of any size, in a direction that is seldom along an axis.
  std::array<double, 2> forAtan2() {
    double y = anyDouble();
    return {y, y * between(-4, 4)};
  }

private:
  uint32_t below(uint64_t count) { return word() * count >> 32; }
  uint64_t longWord() {
    uint64_t high = word();
    return high << 32 | word();
  }

  testing::Arguments words;
};

} // namespace evoc::numerics::testing::wide

#endif
