// Every template keeps to the backend contract, and its bits do not change within a version.
#include "compiler/numerics/Distributions.h"
#include "compiler/numerics/Philox.h"
#include "compiler/numerics/Storage.h"
#include "tests/numerics/Functions.h"
#include "tests/numerics/StrictBackend.h"
#include "tests/numerics/WideFunctions.h"

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>

namespace evoc::numerics::testing {
namespace {

using F32 = StrictBackend::F32;
using U32 = StrictBackend::U32;
using Mask = StrictBackend::Mask;

template <class Left, class Right>
concept Adds = requires(Left left, Right right) { left + right; };
template <class T>
concept AddsInPlace = requires(T x) { x += x; };

static_assert(Adds<F32, F32> && !Adds<F32, float> && !Adds<F32, U32> && !Adds<Mask, Mask>);
static_assert(!AddsInPlace<F32> && !std::is_default_constructible_v<F32>);
static_assert(!std::is_constructible_v<bool, Mask> && !std::is_constructible_v<F32, float>);

/// A hash of each function's results on fixed arguments. `in` and `out` convert to and from `B`.
template <class B, class In, class Out>
std::map<std::string, uint64_t> hashResults(B &b, In in, Out out) {
  std::map<std::string, uint64_t> hashes;
  auto record = [&](const char *name, auto result) {
    auto value = out(result);
    uint64_t &hash = hashes[name];
    if constexpr (std::is_floating_point_v<decltype(value)>)
      hash = (hash + canonicalBits(value)) * 0x9E3779B97F4A7C15;
    else
      hash = (hash + value) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
  };
  Arguments arguments;
  auto nextFloat = [&](int i) {
    return in(i % 2 ? arguments.anyFloat() : arguments.between(-9, 9));
  };
  for (int i = 0; i < 20000; ++i) {
    auto x = nextFloat(i);
    auto y = nextFloat(i / 2);
#define EVOC_RECORD(name, ...) record(#name, numerics::name(b, x));
    EVOC_FOR_EACH_UNARY_FUNCTION(EVOC_RECORD)
#undef EVOC_RECORD
    record("pow", numerics::pow(b, x, y));
    record("atan2", numerics::atan2(b, y, x));

    auto counter = b.u32(i);
    auto words = philox(b, {counter, b.u32(1), b.u32(2), b.u32(3)}, {b.u32(4), b.u32(5)});
    record("uniform", unitUniform(b, words[0]));
    for (auto normal : normalPair(b, words[1], words[2]))
      record("normal", normal);
    record("randint", scaleToRange(b, words[2], words[3], counter));
    record("floorDiv", floorDiv(b, x, y));
    record("mod", mod(b, x, y));
    record("toHalf", toHalf(b, x));
    record("toBFloat", toBFloat(b, x));
    record("fromHalf", fromHalf(b, words[0]));
    record("fromBFloat", fromBFloat(b, words[0]));
  }
  wide::Arguments wideArguments;
  for (int i = 0; i < 10000; ++i) {
    auto x = in(wideArguments.forUnary());
    auto y = in(wideArguments.forUnary());
#define EVOC_RECORD(name, ...) record(#name "64", numerics::name(b, x));
    EVOC_FOR_EACH_UNARY_FUNCTION(EVOC_RECORD)
#undef EVOC_RECORD
    record("pow64", numerics::pow(b, x, y));
    record("atan2_64", numerics::atan2(b, y, x));
    record("floorDiv64", floorDiv(b, x, y));
    record("mod64", mod(b, x, y));
    record("narrowToOdd", narrowToOdd(b, x));

    auto words = philox(b, {b.u32(i), b.u32(1), b.u32(2), b.u32(3)}, {b.u32(4), b.u32(5)});
    record("uniform64", unitUniform64(b, words[0], words[1]));
    for (auto normal : normalPair64(b, words[0], words[1], words[2], words[3]))
      record("normal64", normal);
  }
  return hashes;
}

std::map<std::string, uint64_t> scalarHashes() {
  return hashResults(b, std::identity(), std::identity());
}

TEST(Backend, OpaqueValuesGiveTheScalarResults) {
  StrictBackend b;
  auto hashes = hashResults(b, [](auto x) { return wrap(x); }, [](auto x) { return x.unwrap(); });
  EXPECT_EQ(hashes, scalarHashes());
  EXPECT_EQ(oversizedShifts, 0);
  // Generated code finds a slow path by its name.
  EXPECT_EQ(std::set(b.slowCalls.begin(), b.slowCalls.end()).size(), 8u);
}

TEST(Backend, FastPathsStayIn32Bits) {
  StrictBackend b;
  for (float value : {0.0f, -35.0f, largestFastAngle, -largestFastAngle, NAN}) {
#define EVOC_CALL(name, ...) numerics::name(b, wrap(value));
    EVOC_FOR_EACH_UNARY_FUNCTION(EVOC_CALL)
#undef EVOC_CALL
  }
  normalPair(b, b.u32(1), b.u32(2));
  floorDiv(b, wrap(1e7f), wrap(1.0f));
  fromHalf(b, toHalf(b, wrap(1.0f)));
  fromBFloat(b, toBFloat(b, wrap(1.0f)));
  EXPECT_TRUE(b.slowCalls.empty());
  EXPECT_EQ(b.widenings, 0);
}

TEST(Backend, UsualF64ArgumentsTakeNoSlowPath) {
  StrictBackend b;
  for (double value : {0.0, -35.0, largestFastAngleWide, -largestFastAngleWide, double{NAN}}) {
#define EVOC_CALL(name, ...) numerics::name(b, wrap(value));
    EVOC_FOR_EACH_UNARY_FUNCTION(EVOC_CALL)
#undef EVOC_CALL
    for (double divisor : {0.0, 0.001, double{INFINITY}})
      mod(b, wrap(value), wrap(divisor));
  }
  EXPECT_TRUE(b.slowCalls.empty());
}

// These hashes were recorded from this code, so they say nothing of accuracy. They show a change
// that would break users' recorded runs: such a change needs a new numerics version.
TEST(Backend, ResultsAreThoseOfNumericsVersion1) {
  const std::map<std::string, uint64_t> recorded = {
      {"acos", 0x029088057CC0FA30},        {"acos64", 0x069707969CB70DBB},
      {"asin", 0xD18C81E4798B65A2},        {"asin64", 0x985D841090E72A37},
      {"atan", 0xB218CE49AC7481EB},        {"atan2", 0xDB05B393A46AC2DA},
      {"atan2_64", 0x4CD3CC1BE0F41767},    {"atan64", 0xF310C26FB700FA97},
      {"cos", 0xD517F7FBA6AEA80C},         {"cos64", 0x5908178900CF2C31},
      {"cospi", 0xD0BCB025509A4185},       {"cospi64", 0x497F109C63290B01},
      {"erf", 0x6B184407165DBCE6},         {"erf64", 0x7629AB4D3A622B2F},
      {"exp", 0x9C84579015B35525},         {"exp64", 0x5EDA38540688AB1D},
      {"expm1", 0x186F74B1DEEC0C20},       {"expm164", 0xE29347923C948F59},
      {"floorDiv", 0x740C5FD9BD270B4E},    {"floorDiv64", 0x602D6D0F94004F32},
      {"fromBFloat", 0xE105782A63C7B722},  {"fromHalf", 0xA0F9F3A6C3C34932},
      {"log", 0x870FC979A61C24F4},         {"log1p", 0x95E738394567F867},
      {"log1p64", 0x23FEFCD60CB8667F},     {"log64", 0xC33FC2D357F72BF8},
      {"mod", 0xFE94DBCC1BC2C19C},         {"mod64", 0xAC3BAD7A6707D6E0},
      {"narrowToOdd", 0xDD627F93BF86185D}, {"normal", 0x8A29F27DDFD9D355},
      {"normal64", 0x3534F2AD47F54288},    {"pow", 0x4A75DADB9D3FC186},
      {"pow64", 0x84F99468532B5C3B},       {"randint", 0x8C0FE8C5D3BCC4E1},
      {"sin", 0xBD78AF7B686D817B},         {"sin64", 0xCAB757BA867E6542},
      {"sinpi", 0xE555A765274714FD},       {"sinpi64", 0xD20511533DD01712},
      {"tan", 0x514A126A337D7E23},         {"tan64", 0xD56255A47CCC4AF4},
      {"tanh", 0x9DD261DAC3811B7C},        {"tanh64", 0x1A596DBC1E116C1B},
      {"toBFloat", 0x6AD7F3AA82A7F817},    {"toHalf", 0x2635D3FD4641831D},
      {"uniform", 0x7038256F9910CFCB},     {"uniform64", 0x20F4A2C3EB4B5FA6},
  };
  EXPECT_EQ(scalarHashes(), recorded);
}

} // namespace
} // namespace evoc::numerics::testing
