// Every template keeps to the backend contract, and its bits do not change within a version.
#include "compiler/numerics/Distributions.h"
#include "compiler/numerics/Philox.h"
#include "tests/numerics/Functions.h"
#include "tests/numerics/StrictBackend.h"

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
    if constexpr (std::is_same_v<decltype(value), float>)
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
#define EVOC_RECORD(name) record(#name, numerics::name(b, x));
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
  }
  return hashes;
}

std::map<std::string, uint64_t> scalarHashes() {
  ScalarBackend b;
  return hashResults(b, std::identity(), std::identity());
}

TEST(Backend, OpaqueValuesGiveTheScalarResults) {
  StrictBackend b;
  auto hashes = hashResults(b, [](float x) { return wrap(x); }, [](auto x) { return x.unwrap(); });
  EXPECT_EQ(hashes, scalarHashes());
  EXPECT_EQ(oversizedShifts, 0);
  // Generated code finds a slow path by its name.
  EXPECT_EQ(std::set(b.slowCalls.begin(), b.slowCalls.end()).size(), 3u);
}

TEST(Backend, FastPathsStayIn32Bits) {
  StrictBackend b;
  for (float value : {0.0f, -35.0f, largestFastAngle, -largestFastAngle, NAN}) {
#define EVOC_CALL(name) numerics::name(b, wrap(value));
    EVOC_FOR_EACH_UNARY_FUNCTION(EVOC_CALL)
#undef EVOC_CALL
  }
  normalPair(b, b.u32(1), b.u32(2));
  EXPECT_TRUE(b.slowCalls.empty());
  EXPECT_EQ(b.widenings, 0);
}

// These hashes were recorded from this code, so they say nothing of accuracy. They show a change
// that would break users' recorded runs: such a change needs a new numerics version.
TEST(Backend, ResultsAreThoseOfNumericsVersion1) {
  const std::map<std::string, uint64_t> recorded = {
      {"atan2", 0xDB05B393A46AC2DA},   {"cos", 0xD517F7FBA6AEA80C},
      {"cospi", 0xD0BCB025509A4185},   {"exp", 0x9C84579015B35525},
      {"log", 0x870FC979A61C24F4},     {"normal", 0x8A29F27DDFD9D355},
      {"pow", 0x4A75DADB9D3FC186},     {"randint", 0x8C0FE8C5D3BCC4E1},
      {"sin", 0xBD78AF7B686D817B},     {"sinpi", 0xE555A765274714FD},
      {"tan", 0x514A126A337D7E23},     {"tanh", 0x9DD261DAC3811B7C},
      {"uniform", 0x7038256F9910CFCB},
  };
  EXPECT_EQ(scalarHashes(), recorded);
}

} // namespace
} // namespace evoc::numerics::testing
