// The elementary functions of f32 against MPFR, to the bounds in docs/numerics.md.
#include "tests/numerics/Functions.h"
#include "tests/numerics/Precise.h"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

namespace evoc::numerics::testing {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

std::vector<float> specialValues() {
  using Limits = std::numeric_limits<float>;
  std::vector<float> values = {NAN};
  for (float x : {0.0f, Limits::min(), 0.5f, 1.0f, 1.5f, 2.0f, 2.5f, 3.0f, 10.0f, 127.0f, 128.0f,
                  149.0f, 150.0f, 0x1p22f, 0x1p23f, 0x1p24f, 0x1p31f, 0x1p32f, infinity})
    addAround(values, x, 2);
  return values;
}

/// In each binade, the floats that come nearest to a multiple of pi / 2. Their mantissas are
/// denominators in the continued fraction of ulp / (pi / 2).
std::vector<float> nearestToQuarterTurns() {
  std::vector<float> values;
  for (int exponent = -23; exponent <= 104; ++exponent) {
    Precise rest(0, 400);
    mpfr_const_pi(rest, MPFR_RNDN);
    mpfr_d_div(rest, std::ldexp(2.0, exponent), rest, MPFR_RNDN);
    for (double previous = 0, denominator = 1; denominator < 0x1p24;) {
      for (int multiple : {1, 2, 3})
        addAround(values, static_cast<float>(std::ldexp(multiple * denominator, exponent)), 0);
      mpfr_frac(rest, rest, MPFR_RNDN);
      mpfr_ui_div(rest, 1, rest, MPFR_RNDN);
      previous = std::exchange(denominator, std::floor(rest.toDouble()) * denominator + previous);
    }
  }
  return values;
}

struct Unary {
  const char *name;
  float (*ours)(float);
  int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  double boundUlps;
};

void PrintTo(const Unary &function, std::ostream *out) { // NOLINT(readability-identifier-naming)
  *out << function.name;
}

class UnaryAccuracy : public ::testing::TestWithParam<Unary> {
protected:
  static void expectWithinBound(const std::vector<float> &values) {
    const Unary &function = GetParam();
    ASSERT_FALSE(values.empty());
    for (float x : values) {
      Precise exact;
      function.exact(exact, Precise(x), MPFR_RNDN);
      float actual = function.ours(x);
      ASSERT_LE(errorUlps(actual, exact.toDouble()), function.boundUlps)
          << std::hexfloat << "at " << x << ": " << actual << ", not " << exact.toDouble();
    }
  }
};

TEST_P(UnaryAccuracy, OnSpecialValues) { expectWithinBound(specialValues()); }

TEST_P(UnaryAccuracy, OnTheWholeRange) {
  std::vector<float> values;
  for (uint64_t bits = 0; bits <= 0xFFFFFFFF; bits += 65521)
    values.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  expectWithinBound(values);
}

TEST_P(UnaryAccuracy, OnUsualArguments) {
  Arguments arguments;
  std::vector<float> values;
  for (double limit : {2.0, 40.0, 110.0, 2.0 * largestFastAngle})
    for (int i = 0; i < 25000; ++i)
      values.push_back(arguments.between(-limit, limit));
  expectWithinBound(values);
}

TEST_P(UnaryAccuracy, WhereTheMethodChanges) {
  std::vector<float> values;
  // Where exp overflows, turns denormal and underflows, where tanh reaches 1, and so on.
  for (float x : {88.72284f, 89.0f, 87.33655f, 103.27893f, 103.97208f, 104.0f, 9.010913f, 10.0f,
                  0.34657359f, 0.17328680f, 0.70710678f, 1.0f, 1.4142135f, largestFastAngle})
    addAround(values, x, 200);
  for (int eighth = 1; eighth <= 400; ++eighth) {
    addAround(values, static_cast<float>(eighth * std::numbers::pi / 4), 4);
    addAround(values, static_cast<float>(eighth) / 4, 4);
  }
  expectWithinBound(values);
}

TEST_P(UnaryAccuracy, WhereTheErrorSweepFoundTheWorst) {
  std::vector<float> values;
  for (float x : {0x1.4cc98p+2f, 0x1.93dbdp-1f, 0x1.fc1832p-5f, 0x1.0af7f8p+38f, 0x1.92166p+74f,
                  0x1.d4bdd6p+16f, 0x1.ff25e2p-2f, 0x1.b43dfep-11f, 0x1.f477cp+3f, 0x1.a83d26p-2f,
                  0x1.05757cp+0f, 0x1.ae2bp-1f, 0x1.14b1b4p-1f, 0x1.ff23a4p-1f})
    addAround(values, x, 0);
  expectWithinBound(values);
}

TEST_P(UnaryAccuracy, NearestToMultiplesOfHalfPi) { expectWithinBound(nearestToQuarterTurns()); }

#define EVOC_CASE(name, bound, wideBound) Unary{#name, ours::name, mpfr_##name, bound},
INSTANTIATE_TEST_SUITE_P(Mpfr, UnaryAccuracy,
                         ::testing::ValuesIn({EVOC_FOR_EACH_UNARY_FUNCTION(EVOC_CASE)}),
                         ::testing::PrintToStringParamName());
#undef EVOC_CASE

/// Checks every pair of special values, pairs of any bits, and pairs from `nextPair`.
void expectBinaryWithinBound(float (*function)(float, float),
                             int (*exactFunction)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t),
                             std::array<float, 2> (Arguments::*nextPair)(), double boundUlps) {
  std::vector<std::array<float, 2>> pairs;
  for (float first : specialValues())
    for (float second : specialValues())
      pairs.push_back({first, second});
  Arguments arguments;
  for (int i = 0; i < 30000; ++i) {
    pairs.push_back({arguments.anyFloat(), arguments.anyFloat()});
    pairs.push_back({arguments.between(-9, 9), std::floor(arguments.between(-40, 40))});
    pairs.push_back((arguments.*nextPair)());
  }
  for (auto [first, second] : pairs) {
    Precise exact;
    exactFunction(exact, Precise(first), Precise(second), MPFR_RNDN);
    float actual = function(first, second);
    ASSERT_LE(errorUlps(actual, exact.toDouble()), boundUlps)
        << std::hexfloat << "at " << first << ", " << second << ": " << actual << ", not "
        << exact.toDouble();
  }
}

#define EVOC_BOUND(name, bound, wideBound) constexpr double name##BoundUlps = bound;
EVOC_FOR_EACH_BINARY_FUNCTION(EVOC_BOUND)
#undef EVOC_BOUND

TEST(BinaryAccuracy, Pow) {
  expectBinaryWithinBound(ours::pow, mpfr_pow, &Arguments::forPow, powBoundUlps);
}

TEST(BinaryAccuracy, Atan2) {
  expectBinaryWithinBound(ours::atan2, mpfr_atan2, &Arguments::forAtan2, atan2BoundUlps);
}

TEST(ErrorUlps, CountsFloatsAndRefusesWrongKinds) {
  EXPECT_EQ(errorUlps(1 + 0x3p-23f, 1), 3);
  EXPECT_EQ(errorUlps(1, 1 - 0x1p-23), 2);
  EXPECT_EQ(errorUlps(0x5p-149f, 0x1p-149), 4);
  EXPECT_EQ(errorUlps(infinity, std::numeric_limits<float>::max()), 1);
  EXPECT_EQ(errorUlps(-0.0f, 0), infinity);
  EXPECT_EQ(errorUlps(NAN, 1), infinity);
  EXPECT_EQ(errorUlps(1, NAN), infinity);
}

// Test functions such as Rastrigin's and Ackley's reach their optimum only if these are exact.
TEST(ExactResults, AtWellKnownPoints) {
  EXPECT_EQ(ours::exp(0), 1);
  EXPECT_EQ(ours::exp(1), std::numbers::e_v<float>);
  EXPECT_EQ(ours::cos(0), 1);
  EXPECT_EQ(ours::sin(std::numbers::pi_v<float> / 2), 1);
  EXPECT_EQ(ours::tanh(10), 1);
  EXPECT_EQ(ours::expm1(-infinity), -1);
  EXPECT_EQ(ours::expm1(0x1p-149f), 0x1p-149f);
  EXPECT_EQ(ours::log1p(0x1p-149f), 0x1p-149f);
  EXPECT_EQ(ours::atan(infinity), std::numbers::pi_v<float> / 2);
  EXPECT_EQ(ours::asin(1), std::numbers::pi_v<float> / 2);
  EXPECT_EQ(ours::acos(0), std::numbers::pi_v<float> / 2);
  EXPECT_EQ(ours::acos(-1), std::numbers::pi_v<float>);
  EXPECT_EQ(ours::erf(4), 1);
  EXPECT_EQ(ours::erf(infinity), 1);
  for (int n = -9; n <= 9; ++n) {
    float sign = n % 2 ? -1 : 1;
    EXPECT_EQ(ours::cospi(n), sign);
    EXPECT_EQ(ours::sinpi(n + 0.5f), sign);
  }
}

TEST(ExactResults, PowersThatAFloatCanHold) {
  for (int base = -50; base <= 50; ++base) {
    int64_t power = 1;
    for (int exponent = 0; exponent <= 24 && std::abs(power) <= 1 << 24; ++exponent, power *= base)
      ASSERT_EQ(ours::pow(base, exponent), power) << base << " ** " << exponent;
    ASSERT_EQ(ours::pow(base * base, 0.5f), std::abs(base));
  }
  for (int exponent = -149; exponent <= 127; ++exponent)
    ASSERT_EQ(ours::pow(2, exponent), std::ldexp(1.0f, exponent)) << exponent;
}

// Whatever the argument, a result is the polynomial at some reduced angle, and only those near
// pi / 2 come close to 1. So these are all the cases.
TEST(ExactResults, SinesNeverPassOne) {
  std::vector<float> angles, halves;
  addAround(angles, std::numbers::pi_v<float> / 2, 100000);
  addAround(halves, 0.5f, 100000);
  for (float x : angles)
    ASSERT_LE(std::fabs(detail::sinOfReduced<ScalarBackend, float>(b, {0, x})), 1)
        << std::hexfloat << x;
  for (float x : halves)
    ASSERT_LE(std::fabs(ours::sinpi(x)), 1) << std::hexfloat << x;
}

TEST(ExactResults, FunctionsAreOddOrEven) {
  Arguments arguments;
  for (int i = 0; i < 50000; ++i) {
    float x = i % 2 ? arguments.anyFloat() : arguments.between(-40, 40);
    for (auto odd :
         {ours::sin, ours::tan, ours::tanh, ours::sinpi, ours::atan, ours::asin, ours::erf})
      ASSERT_EQ(canonicalBits(odd(-x)), canonicalBits(-odd(x))) << std::hexfloat << x;
    for (auto even : {ours::cos, ours::cospi})
      ASSERT_EQ(canonicalBits(even(-x)), canonicalBits(even(x))) << std::hexfloat << x;
  }
}

} // namespace
} // namespace evoc::numerics::testing
