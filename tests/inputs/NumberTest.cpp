// Values are rounded once, or refused.
#include "tests/inputs/Helpers.h"

#include <cfloat>
#include <cmath>

namespace evoc::test {
namespace {

using enum ElementType;

Expected<Tensor> decode(const std::string &bytes, ElementType type) {
  return decodeInput(bytes, "", {"s", type, {}});
}

template <class T>
testing::AssertionResult gives(const std::string &bytes, ElementType type, T value) {
  return holds<T>(decode(bytes, type), {}, {value});
}

TEST(InputNumbers, IntegersAreExact) {
  EXPECT_TRUE(gives<int32_t>("-2147483648", I32, INT32_MIN));
  EXPECT_TRUE(gives<int32_t>("3.000000000000000000e+00", I32, 3));
  EXPECT_TRUE(gives<int32_t>("+0012e2", I32, 1200));
  EXPECT_TRUE(gives<int32_t>("0e99999999999999999999", I32, 0));
  EXPECT_TRUE(gives<int64_t>("9007199254740993.0", I64, 9007199254740993));
  EXPECT_TRUE(gives<int64_t>("-9223372036854775808", I64, INT64_MIN));
  for (const char *text : {"2.5", "2.00000000000000000000001", "1e-400", "nan"})
    EXPECT_TRUE(fails(decode(text, I32), "is not a whole number")) << text;
  for (const char *text : {"9223372036854775808", "18446744073709551617", "1e400", "-inf"})
    EXPECT_TRUE(fails(decode(text, I64), "outside the range of i64")) << text;
  EXPECT_TRUE(fails(decode("2147483648", I32), "line 1, column 1: '2147483648' is outside"));
  EXPECT_TRUE(fails(decode(npy("<f4", "1, 1", bytesOf<float>({2.5f})), I32),
                    "the value 2.5 at [0, 0] is not a whole number"));
  EXPECT_TRUE(fails(decode(npy("<u8", "", bytesOf<uint64_t>({UINT64_MAX})), I64), "outside"));
}

TEST(InputNumbers, BoolsAreZeroOrOne) {
  EXPECT_TRUE(gives<uint8_t>("TRUE", Bool, 1));
  EXPECT_TRUE(gives<uint8_t>("0.0", Bool, 0));
  EXPECT_TRUE(gives<uint8_t>(npy("|b1", "", "\xff"), Bool, 1));
  EXPECT_TRUE(fails(decode("2", Bool), "is not 0, 1, true or false"));
}

TEST(InputNumbers, FloatsAreRoundedOnce) {
  // Each of these is a tie as a double, or next to one.
  EXPECT_TRUE(gives("16777217", F32, 16777216.0f));
  EXPECT_TRUE(gives("16777217.00000000000000000001", F32, 16777218.0f));
  EXPECT_TRUE(gives("-16777218.99999999999999999999", F32, -16777218.0f));
  EXPECT_TRUE(gives<uint16_t>("2049", F16, 0x6800));
  EXPECT_TRUE(gives<uint16_t>("2049.00000000000000000001", F16, 0x6801));
  EXPECT_TRUE(gives<uint16_t>("257.00000000000000000001", BF16, 0x4381));
  EXPECT_TRUE(gives<uint16_t>(npy("<f8", "", bytesOf<double>({2049.00000001})), F16, 0x6801));
  int64_t aboveTie = (int64_t(1) << 60) + (int64_t(1) << 36) + 1;
  EXPECT_TRUE(gives(npy("<i8", "", bytesOf<int64_t>({aboveTie})), F32, 0x1p60f + 0x1p37f));
}

TEST(InputNumbers, NoFiniteValueBecomesInfinite) {
  EXPECT_TRUE(gives("3.4028235e38", F32, FLT_MAX));
  EXPECT_TRUE(gives<uint16_t>("65519.99999999999999999999", F16, 0x7bff));
  EXPECT_TRUE(fails(decode("65520", F16), "too large for f16"));
  EXPECT_TRUE(fails(decode("3.4e38", BF16), "too large for bf16"));
  EXPECT_TRUE(fails(decode("-1e39", F32), "too large for f32"));
  EXPECT_TRUE(fails(decode("1e309", F64), "too large for f64"));
  EXPECT_TRUE(fails(decode(npy("<f8", "", bytesOf<double>({1e300})), F32), "1e+300 is too large"));
}

TEST(InputNumbers, SpecialValuesAreKept) {
  EXPECT_TRUE(gives<float>("-Infinity", F32, -INFINITY));
  EXPECT_TRUE(gives<uint32_t>("NaN", F32, 0x7fc00000));
  EXPECT_TRUE(gives<uint16_t>("nan", BF16, 0x7fc0));
  EXPECT_TRUE(gives<uint32_t>("-1e-999", F32, 0x80000000));
  EXPECT_TRUE(gives<uint64_t>("5e-324", F64, 1));
  EXPECT_TRUE(gives<uint16_t>("6e-8", F16, 1));
  EXPECT_TRUE(gives("1.5D+01", F64, 15.0));
  EXPECT_TRUE(gives<uint32_t>("-nan", F32, 0x7fc00000));
  EXPECT_TRUE(gives<uint32_t>("-0", F32, 0x80000000));
  for (const char *text : {"+", "-", "+-1", "--1", "1e", "1D5", ".", "0x10", "1.5.2", "-true"})
    EXPECT_FALSE(decode(text, F64)) << text;
}

TEST(InputNumbers, EveryHalfSurvivesWideningAndNarrowing) {
  std::vector<uint16_t> halves;
  for (uint16_t bits = 0; bits <= 0x7c00; ++bits)
    halves.insert(halves.end(), {bits, static_cast<uint16_t>(bits | 0x8000)});
  std::string shape = fmt::format("{},", halves.size());
  Expected<Tensor> wide = decodeInput(npy("<f2", shape, bytesOf(halves)), "", anyVector);
  ASSERT_TRUE(succeeds(wide));
  EXPECT_TRUE(holds(decodeInput(npy("<f8", shape, bytesOf(wide->data)), "", {"v", F16, {anySize}}),
                    {std::ssize(halves)}, halves));
}

} // namespace
} // namespace evoc::test
