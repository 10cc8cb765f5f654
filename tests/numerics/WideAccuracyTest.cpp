// The elementary functions of f64 against MPFR, to the bounds in docs/numerics.md.
#include "tests/numerics/Precise.h"
#include "tests/numerics/WideFunctions.h"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

namespace evoc::numerics::testing::wide {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double pi = std::numbers::pi;

std::vector<double> specialValues() {
  std::vector<double> values = {NAN};
  for (double x : {0.0, 0x1p-1022, 0.5, 1.0, std::numbers::sqrt2, 1.5, 2.0, 3.0, 10.0, 1024.0,
                   1075.0, 2000.0, 0x1p51, 0x1p52, 0x1p53, 0x1p63, infinity})
    addAround(values, x, 1);
  return values;
}

/// In each binade, the doubles that come nearest to a multiple of pi / 2. Their mantissas are the
/// last denominators in the continued fraction of ulp / (pi / 2).
std::vector<double> nearestToQuarterTurns() {
  std::vector<double> values;
  for (int exponent = -52; exponent <= 971; ++exponent) {
    Precise rest(0, 1400);
    mpfr_const_pi(rest, MPFR_RNDN);
    mpfr_d_div(rest, std::ldexp(2.0, exponent), rest, MPFR_RNDN);
    for (double previous = 0, denominator = 1; denominator < 0x1p53;) {
      if (denominator > 0x1p47 || exponent < 0)
        addAround(values, std::ldexp(denominator, exponent), 0);
      mpfr_frac(rest, rest, MPFR_RNDN);
      mpfr_ui_div(rest, 1, rest, MPFR_RNDN);
      previous = std::exchange(denominator, std::floor(rest.toDouble()) * denominator + previous);
    }
  }
  return values;
}

struct Unary {
  const char *name;
  double (*ours)(double);
  int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  double boundUlps;
};

void PrintTo(const Unary &function, std::ostream *out) { // NOLINT(readability-identifier-naming)
  *out << function.name;
}

class WideUnaryAccuracy : public ::testing::TestWithParam<Unary> {
protected:
  static void expectWithinBound(const std::vector<double> &values) {
    const Unary &function = GetParam();
    ASSERT_FALSE(values.empty());
    for (double x : values) {
      Precise exact(0, 64);
      function.exact(exact, Precise(x), MPFR_RNDN);
      double actual = function.ours(x);
      ASSERT_LE(errorUlps(actual, exact.toLongDouble()), function.boundUlps)
          << std::hexfloat << "at " << x << ": " << actual << ", not " << exact.toDouble();
    }
  }
};

TEST_P(WideUnaryAccuracy, OnSpecialValues) { expectWithinBound(specialValues()); }

TEST_P(WideUnaryAccuracy, InEveryBinade) {
  Arguments arguments;
  std::vector<double> values;
  for (int exponent = -1074; exponent <= 1023; ++exponent)
    addAround(values, std::ldexp(arguments.between(1, 2), exponent), 0);
  expectWithinBound(values);
}

TEST_P(WideUnaryAccuracy, OnRandomArguments) {
  Arguments arguments;
  std::vector<double> values(20000);
  std::ranges::generate(values, [&] { return arguments.forUnary(); });
  expectWithinBound(values);
}

TEST_P(WideUnaryAccuracy, WhereTheMethodChanges) {
  constexpr double ln2 = std::numbers::ln2, sqrt2 = std::numbers::sqrt2;
  std::vector<double> values;
  // Where exp overflows, turns denormal and underflows, where tanh reaches 1, and so on.
  for (double x : {1024 * ln2, 710.0, 1022 * ln2, 1074 * ln2, 1075 * ln2, 746.0, 27.5 * ln2, 20.0,
                   ln2 / 2, ln2 / 4, sqrt2 / 2, 1.0, sqrt2, largestFastAngleWide})
    addAround(values, x, 50);
  for (int eighth = 1; eighth <= 100; ++eighth) {
    addAround(values, eighth * pi / 4, 2);
    addAround(values, eighth / 4.0, 2);
    // Here the quotient by pi is least accurate, so a reduced angle strays furthest.
    addAround(values, (std::floor(largestFastAngleWide / pi) - eighth / 4.0) * pi, 2);
  }
  expectWithinBound(values);
}

TEST_P(WideUnaryAccuracy, NearestToMultiplesOfHalfPi) {
  static const std::vector<double> values = nearestToQuarterTurns();
  expectWithinBound(values);
}

#define EVOC_CASE(name, bound, wideBound) Unary{#name, ours::name, mpfr_##name, wideBound},
INSTANTIATE_TEST_SUITE_P(Mpfr, WideUnaryAccuracy,
                         ::testing::ValuesIn({EVOC_FOR_EACH_UNARY_FUNCTION(EVOC_CASE)}),
                         ::testing::PrintToStringParamName());
#undef EVOC_CASE

/// Checks every pair of special values, pairs of any bits, and pairs from `nextPair`.
void expectBinaryWithinBound(double (*function)(double, double),
                             int (*exactFunction)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t),
                             std::array<double, 2> (Arguments::*nextPair)(), double boundUlps) {
  std::vector<std::array<double, 2>> pairs;
  for (double first : specialValues())
    for (double second : specialValues())
      pairs.push_back({first, second});
  Arguments arguments;
  for (int i = 0; i < 8000; ++i) {
    pairs.push_back({arguments.anyDouble(), arguments.anyDouble()});
    pairs.push_back({arguments.between(-9, 9), std::floor(arguments.between(-40, 40))});
    pairs.push_back((arguments.*nextPair)());
  }
  for (auto [first, second] : pairs) {
    Precise exact(0, 64);
    exactFunction(exact, Precise(first), Precise(second), MPFR_RNDN);
    double actual = function(first, second);
    ASSERT_LE(errorUlps(actual, exact.toLongDouble()), boundUlps)
        << std::hexfloat << "at " << first << ", " << second << ": " << actual << ", not "
        << exact.toDouble();
  }
}

#define EVOC_BOUND(name, bound, wideBound) constexpr double name##BoundUlps = wideBound;
EVOC_FOR_EACH_BINARY_FUNCTION(EVOC_BOUND)
#undef EVOC_BOUND

TEST(WideBinaryAccuracy, Pow) {
  expectBinaryWithinBound(ours::pow, mpfr_pow, &Arguments::forPow, powBoundUlps);
}

TEST(WideBinaryAccuracy, Atan2) {
  expectBinaryWithinBound(ours::atan2, mpfr_atan2, &Arguments::forAtan2, atan2BoundUlps);
}

TEST(WideErrorUlps, CountsDoublesAndRefusesWrongKinds) {
  EXPECT_EQ(errorUlps(1 + 0x3p-52, 1), 3);
  EXPECT_EQ(errorUlps(1, 1 - 0x1p-55L), 0.25);
  EXPECT_EQ(errorUlps(0x5p-1074, 0x1p-1074), 4);
  EXPECT_EQ(errorUlps(infinity, std::numeric_limits<double>::max()), 1);
  EXPECT_EQ(errorUlps(-0.0, 0), infinity);
  EXPECT_EQ(errorUlps(NAN, 1), infinity);
  EXPECT_EQ(errorUlps(1, NAN), infinity);
}

TEST(WideExactResults, AtWellKnownPoints) {
  EXPECT_EQ(ours::exp(0), 1);
  EXPECT_EQ(ours::exp(1), std::numbers::e);
  EXPECT_EQ(ours::log(std::numbers::e), 1);
  EXPECT_EQ(ours::sin(pi / 2), 1);
  EXPECT_EQ(ours::tanh(20), 1);
  EXPECT_EQ(ours::atan2(1, 1), pi / 4);
  EXPECT_EQ(ours::atan2(0, -1), pi);
  EXPECT_EQ(ours::cos(0), 1);
  EXPECT_EQ(ours::expm1(-infinity), -1);
  EXPECT_EQ(ours::expm1(0x1p-1074), 0x1p-1074);
  EXPECT_EQ(ours::log1p(0x1p-1074), 0x1p-1074);
  EXPECT_EQ(ours::atan(infinity), pi / 2);
  EXPECT_EQ(ours::asin(1), pi / 2);
  EXPECT_EQ(ours::acos(0), pi / 2);
  EXPECT_EQ(ours::acos(-1), pi);
  EXPECT_EQ(ours::erf(6), 1);
  EXPECT_EQ(ours::erf(infinity), 1);
  for (int n = -9; n <= 9; ++n) {
    double sign = n % 2 ? -1 : 1;
    EXPECT_EQ(ours::cospi(n), sign);
    EXPECT_EQ(ours::sinpi(n + 0.5), sign);
  }
}

TEST(WideExactResults, PowersThatADoubleCanHold) {
  for (int base = -1000; base <= 1000; ++base) {
    int64_t power = 1;
    for (int exponent = 0; exponent <= 53 && std::abs(power) <= int64_t{1} << 53;
         ++exponent, power *= base)
      ASSERT_EQ(ours::pow(base, exponent), power) << base << " ** " << exponent;
  }
  EXPECT_EQ(ours::pow(10, 22), 1e22);
  for (int exponent = -1074; exponent <= 1023; ++exponent)
    ASSERT_EQ(ours::pow(2, exponent), std::ldexp(1.0, exponent)) << exponent;
  Arguments arguments;
  for (int i = 0; i < 100000; ++i) {
    double x = std::fabs(arguments.anyDouble());
    ASSERT_EQ(canonicalBits(ours::pow(x, 1)), canonicalBits(x)) << std::hexfloat << x;
    double root = arguments.word() >> 6;
    ASSERT_EQ(ours::pow(root, 2), root * root) << root;
    ASSERT_EQ(ours::pow(root * root, 0.5), root) << root;
  }
}

TEST(WideExactResults, SinesNeverPassOne) {
  Arguments arguments;
  for (int i = 0; i < 100000; ++i) {
    double offset = arguments.between(-1e-8, 1e-8) + i % 2;
    for (double sine : {ours::sin(pi * (0.5 + offset)), ours::cos(pi * offset),
                        ours::sinpi(0.5 + offset), ours::cospi(offset)})
      ASSERT_LE(std::fabs(sine), 1) << std::hexfloat << offset;
  }
}

TEST(WideExactResults, FunctionsAreOddOrEven) {
  Arguments arguments;
  for (int i = 0; i < 30000; ++i) {
    double x = arguments.forUnary();
    for (auto odd :
         {ours::sin, ours::tan, ours::tanh, ours::sinpi, ours::atan, ours::asin, ours::erf})
      ASSERT_EQ(canonicalBits(odd(-x)), canonicalBits(-odd(x))) << std::hexfloat << x;
    for (auto even : {ours::cos, ours::cospi})
      ASSERT_EQ(canonicalBits(even(-x)), canonicalBits(even(x))) << std::hexfloat << x;
  }
}

} // namespace
} // namespace evoc::numerics::testing::wide
