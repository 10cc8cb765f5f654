// Values on their way in and out: --set, text, and hashes.
#include "runtime/formats/Trace.h"
#include "runtime/plan/Params.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Json.h"
#include "runtime/support/NarrowFloats.h"
#include "runtime/support/ValueText.h"
#include "tests/runtime/Helpers.h"

#include <bit>
#include <cmath>
#include <random>

namespace evoc::test {
namespace {

Tensor floats(const std::vector<float> &values) {
  return makeTensor(ElementType::F32, {std::ssize(values)}, values);
}

std::string jsonOf(const Tensor &value) {
  std::string text = printJson(valueJson(value));
  text.pop_back();
  return text;
}

TEST(ValueText, FloatsAreShortAndStayFloats) {
  EXPECT_EQ(jsonOf(floats({0.1f, 3, -0.f, 1e30f, 1e-45f, NAN, -NAN, INFINITY, -INFINITY})),
            R"([0.1,3.0,-0.0,1e+30,1e-45,"nan","nan","inf","-inf"])");
}

TEST(ValueText, FloatsReadBackDirectlyOrThroughADouble) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random(1);
  for (int i = 0; i < 100'000; ++i) {
    float value = i == 0 ? 7.038531e-26f : std::bit_cast<float>(static_cast<uint32_t>(random()));
    if (!std::isfinite(value))
      continue;
    std::string text = jsonOf(scalar(value));
    ASSERT_EQ(std::strtof(text.c_str(), nullptr), value) << text;
    ASSERT_EQ(static_cast<float>(std::strtod(text.c_str(), nullptr)), value) << text;
  }
}

TEST(ValueText, DoublesKeepEveryDigit) {
  EXPECT_EQ(jsonOf(makeTensor<double>(ElementType::F64, {6},
                                      {0.1 + 0.2, 3, 5e-324, 1e300, NAN, -INFINITY})),
            R"([0.30000000000000004,3.0,5e-324,1e+300,"nan","-inf"])");
}

TEST(ValueText, JsonHasTheDigitsOfATrace) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937_64 random(2);
  for (int i = 0; i < 100'000; ++i) {
    const Tensor value =
        i % 2 ? makeTensor<uint64_t>(ElementType::F64, {}, {random()})
              : makeTensor<uint32_t>(ElementType::F32, {}, {static_cast<uint32_t>(random())});
    std::string text;
    appendElement(text, value.type.element, value.data.data());
    ASSERT_EQ(jsonOf(value), std::isfinite(value.numberAt(0)) ? text : '"' + text + '"');
  }
}

TEST(NarrowFloats, HaveTheirKnownValues) {
  EXPECT_EQ(
      jsonOf(makeTensor<uint16_t>(ElementType::F16, {5}, {0x3c00, 0xfbff, 1, 0x7c00, 0x7c01})),
      R"([1.0,-65504.0,5.9604645e-08,"inf","nan"])");
  EXPECT_EQ(jsonOf(makeTensor<uint16_t>(ElementType::BF16, {2}, {0x4049, 0xff80})),
            R"([3.140625,"-inf"])");
}

TEST(NarrowFloats, AllReadBackAndRoundToEven) {
  for (ElementType type : {ElementType::F16, ElementType::BF16}) {
    for (uint16_t bits = 0; std::isfinite(widenStored(type, bits)); ++bits) {
      const std::string text = jsonOf(makeTensor<uint16_t>(type, {}, {bits}));
      ASSERT_EQ(narrowForStorage(type, -std::strtod(text.c_str(), nullptr)), bits | 0x8000);
      const double tie = (double{widenStored(type, bits)} + widenStored(type, bits + 1)) / 2;
      if (std::isinf(tie))
        continue;
      ASSERT_EQ(narrowForStorage(type, tie), bits + bits % 2);
      ASSERT_EQ(narrowForStorage(type, std::nextafter(tie, 0)), bits);
      ASSERT_EQ(narrowForStorage(type, std::nextafter(tie, INFINITY)), bits + 1);
    }
  }
}

TEST(ValueText, ArraysNestAndStringsAreEscaped) {
  EXPECT_EQ(jsonOf(makeTensor<int64_t>(ElementType::I64, {2, 2}, {1, 2, 3, INT64_MIN})),
            "[[1,2],[3,-9223372036854775808]]");
  EXPECT_EQ(jsonOf(makeTensor<uint8_t>(ElementType::Bool, {2}, {1, 0})), "[true,false]");
  EXPECT_EQ(jsonOf(makeTensor<float>(ElementType::F32, {2, 0}, {})), "[[],[]]");
  EXPECT_EQ(printJson("a\"\n\xff"), "\"a\\\"\\n\uFFFD\"\n");
  EXPECT_EQ(printJson({{"a\n", Json::object()}, {"b", {1, nullptr}}}),
            "{\"a\\n\":{},\"b\":[1,null]}\n");
}

TEST(Trace, HasAColumnForEachElement) {
  const ProgramInfo program{
      .tracks = {{"m", {ElementType::F32, {2, 2}}, 0}, {"done", {ElementType::Bool, {}}, 16}}};
  std::string text = traceHeader(program);
  appendTraceRow(
      text, 7,
      std::array{floats({0.5f, NAN, 2, -INFINITY}), Tensor{{ElementType::Bool}, {std::byte{1}}}});
  EXPECT_EQ(text, "generation,m[0][0],m[0][1],m[1][0],m[1][1],done\n7,0.5,nan,2.0,-inf,1\n");
}

TEST(Hash, OfZerosSumsTheOutputsOfSplitMix64) {
  // Its first two outputs from seed 0.
  EXPECT_EQ(hashTensor(floats({0, 0})), 0xe220a8397b1dcdaf);
  EXPECT_EQ(hashTensor(floats({0, 0, 0})), 0xe220a8397b1dcdaf + 0x6e789e6aa1b965f4);
  EXPECT_EQ(hashTensor(floats({})), 0u);
}

TEST(Hash, MatchesItsDefinitionAtEveryLength) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random(2);
  std::vector<uint8_t> bytes;
  for (int64_t length = 0; length < 300; ++length, bytes.push_back(random())) {
    uint64_t expected = 0;
    for (int64_t word = 0; 8 * word < length; ++word) {
      uint64_t x = 0;
      std::memcpy(&x, &bytes[8 * word], std::min<int64_t>(8, length - 8 * word));
      x += (word + 1) * 0x9e3779b97f4a7c15;
      x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
      x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
      expected += x ^ (x >> 31);
    }
    ASSERT_EQ(hashTensor(makeTensor(ElementType::Bool, {length}, bytes)), expected) << length;
  }
}

TEST(Hash, JoinsNansAndNothingElse) {
  auto hashBits = [](ElementType type, uint32_t bits) {
    return hashTensor(makeTensor(type, {19}, std::vector(19, bits)));
  };
  EXPECT_EQ(hashBits(ElementType::F32, 0xff800001), hashBits(ElementType::I32, 0x7fc00000));
  EXPECT_NE(hashBits(ElementType::I32, 0xff800001), hashBits(ElementType::I32, 0x7fc00000));
  EXPECT_NE(hashTensor(floats({INFINITY})), hashTensor(floats({NAN})));
  EXPECT_NE(hashTensor(floats({0.f})), hashTensor(floats({-0.f})));
  EXPECT_NE(hashTensor(floats({1, 2, 3, 4})), hashTensor(floats({3, 4, 1, 2})));
  EXPECT_NE(combineHashes(std::array<uint64_t, 2>{1, 2}),
            combineHashes(std::array<uint64_t, 2>{2, 1}));
}

template <class Bits> void expectOneNan(ElementType type, Bits infinity, Bits canonical) {
  auto tensorOf = [](ElementType element, Bits bits) {
    return makeTensor(element, {37}, std::vector(37, bits));
  };
  auto plainHash = [&](Bits bits) { return hashTensor(tensorOf(ElementType::Bool, bits)); };
  EXPECT_EQ(hashTensor(tensorOf(type, infinity)), plainHash(infinity));
  for (Bits nan : {Bits(infinity + 1), Bits(-1)}) {
    Tensor tensor = tensorOf(type, nan);
    EXPECT_EQ(hashTensor(tensor), plainHash(canonical));
    canonicalizeNans(tensor);
    EXPECT_EQ(tensor.data, tensorOf(type, canonical).data);
  }
}

TEST(Hash, JoinsTheNansOfEveryFloat) {
  expectOneNan<uint16_t>(ElementType::F16, 0x7c00, 0x7e00);
  expectOneNan<uint16_t>(ElementType::BF16, 0x7f80, 0x7fc0);
  expectOneNan<uint64_t>(ElementType::F64, 0x7ff0000000000000, 0x7ff8000000000000);
}

TEST(Hash, IsTheSumOfItsPieces) {
  const Tensor whole = floats({1, 2, 3, NAN, 5});
  const std::span bytes(whole.data);
  const uint64_t second = hashPiece(ElementType::F32, bytes.subspan(8), 8);
  EXPECT_EQ(hashPiece(ElementType::F32, bytes.first(8), 0) + second, hashTensor(whole));
  EXPECT_NE(hashPiece(ElementType::F32, bytes.subspan(8), (uint64_t{1} << 35) + 8), second);
}

TEST(Hash, OfTextIsXxh3) { EXPECT_EQ(hashText(""), "2d06800538d394c2"); }

const ProgramInfo withParams{.params = {{"sigma", scalar(0.5f)},
                                        {"n", scalar(3)},
                                        {"big", makeTensor<int64_t>(ElementType::I64, {}, {0})},
                                        {"on", makeTensor<uint8_t>(ElementType::Bool, {}, {0})}}};

TEST(Params, TakeTheLastAssignmentOrTheDefault) {
  auto resolved = [](const std::vector<std::string> &assignments) {
    std::vector<Tensor> values = resolveParams(withParams, assignments).value();
    std::string text;
    for (const Tensor &value : values)
      text += jsonOf(value) + ' ';
    return text;
  };
  EXPECT_EQ(resolved({}), "0.5 3 0 false ");
  EXPECT_EQ(resolved({"sigma=2", "n=-010", "sigma=+1e-3", "big=5000000000", "on=true"}),
            "0.001 -10 5000000000 true ");
}

TEST(Params, OfEveryFloatTypeAreRoundedAndChecked) {
  const ProgramInfo program{.params = {{"d", {{ElementType::F64}}},
                                       {"h", {{ElementType::F16}}},
                                       {"b", {{ElementType::BF16}}}}};
  auto resolved = [&](size_t index, const std::string &text) {
    auto values = resolveParams(program, {program.params[index].name + '=' + text});
    return values ? jsonOf((*values)[index]) : values.error().message;
  };
  EXPECT_EQ(resolved(0, "1e-300"), "1e-300");
  EXPECT_EQ(resolved(1, "0.1"), "0.099975586");
  EXPECT_EQ(resolved(1, "65519"), "65504.0");
  EXPECT_EQ(resolved(2, "-257"), "-256.0");
  EXPECT_TRUE(contains(resolved(0, "1e309"), "range of f64"));
  for (const char *text : {"65520", "1e-9", "nan"})
    EXPECT_TRUE(contains(resolved(1, text), "range of f16"));
  EXPECT_TRUE(contains(resolved(2, "1e39"), "range of bf16"));
}

TEST(Params, AreParsedStrictly) {
  for (const char *assignment : {"sigma=", "sigma=1x", "sigma= 1", "sigma=1e39", "sigma=nan",
                                 "sigma=+-1", "n=1.5", "n=2147483648", "n=0x10", "on=2"})
    EXPECT_TRUE(fails(resolveParams(withParams, {assignment}), "' takes ")) << assignment;
  EXPECT_TRUE(fails(resolveParams(withParams, {"sigma"}), "NAME=VALUE"));
  EXPECT_TRUE(fails(resolveParams(withParams, {"sgima=1"}), "'sgima'; it has sigma, n, big, on"));
  EXPECT_TRUE(fails(resolveParams({}, {"x=1"}), "it has no params"));
}

} // namespace
} // namespace evoc::test
