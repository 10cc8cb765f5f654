// .npy, .npz and .safetensors files.
#include "tests/inputs/Helpers.h"

#include <algorithm>

namespace evoc::test {
namespace {

Expected<Tensor> decode(const std::string &bytes, const InputRequest &request = anyVector) {
  return decodeInput(bytes, "", request);
}

template <class T> void expectEitherOrder(const std::string &code, T stored, double value) {
  std::string bytes = bytesOf<T>({stored});
  EXPECT_TRUE(holds(decode(npy("<" + code, "1,", bytes)), {1}, {value})) << code;
  std::ranges::reverse(bytes);
  EXPECT_TRUE(holds(decode(npy(">" + code, "1,", bytes)), {1}, {value})) << code;
}

std::string safetensors(std::string_view dtype, std::string_view shape, std::string_view offsets,
                        const std::string &data) {
  std::string header = fmt::format(R"({{"a":{{"dtype":"{}","shape":[{}],"data_offsets":[{}]}}}})",
                                   dtype, shape, offsets);
  return bytesOf<uint64_t>({header.size()}) + header + data;
}

TEST(Npy, ReadsEveryDtypeInEitherByteOrder) {
  expectEitherOrder<int8_t>("i1", -3, -3);
  expectEitherOrder<int16_t>("i2", -300, -300);
  expectEitherOrder<int32_t>("i4", -70000, -70000);
  expectEitherOrder<int64_t>("i8", INT64_MIN, -0x1p63);
  expectEitherOrder<uint8_t>("u1", 200, 200);
  expectEitherOrder<uint16_t>("u2", 60000, 60000);
  expectEitherOrder<uint32_t>("u4", 4000000000, 4e9);
  expectEitherOrder<uint64_t>("u8", UINT64_MAX, 0x1p64);
  expectEitherOrder<uint8_t>("b1", 1, 1);
  expectEitherOrder<uint16_t>("f2", 0xbe00, -1.5);
  expectEitherOrder<uint16_t>("f2", 1, 0x1p-24);
  expectEitherOrder<float>("f4", 0.25f, 0.25);
  expectEitherOrder<double>("f8", 0.1, 0.1);
  expectEitherOrder<long double>("f16", 0.1L, 0.1);
}

TEST(Npy, ReadsEveryVersion) {
  for (char version : {1, 2, 3})
    EXPECT_TRUE(holds(decode(npy("|u1", "2L,", "\1\2", false, version)), {2}, {1, 2}));
  EXPECT_TRUE(fails(decode(npy("|u1", "2,", "\1\2", false, 4)), "version 4"));
}

TEST(Npy, ReordersFortranOrder) {
  EXPECT_TRUE(holds(readInput(sample("fortran.npy"), anyMatrix), {2, 3}, {1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(holds(
      decode(npy("|u1", "2, 2, 2", "\1\5\3\7\2\6\4\10", true), {"t", ElementType::F64, {2, 2, 2}}),
      {2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}));
}

TEST(Npy, FitsTheShapeOrSaysWhyNot) {
  InputRequest single{"s", ElementType::F64, {}};
  EXPECT_TRUE(holds(decode(npy("|u1", "1, 2", "\1\2")), {2}, {1, 2}));
  EXPECT_TRUE(holds(decode(npy("|u1", "2, 1", "\1\2")), {2}, {1, 2}));
  EXPECT_TRUE(holds(decode(npy("|u1", "1, 1", "\7"), single), {}, {7}));
  EXPECT_TRUE(holds(decode(npy("|u1", "", "\7"), single), {}, {7}));
  EXPECT_TRUE(fails(decode(npy("|u1", "2,", "\1\2"), single), "needs a single value"));
  EXPECT_TRUE(fails(decode(npy("|u1", "2, 2", "abcd")), "[2, 2], and the program needs [any]"));
  EXPECT_TRUE(fails(readInput(sample("fortran.npy"), {"m", ElementType::F32, {anySize, 2}}),
                    "rows and columns swapped?"));
}

TEST(Npy, RefusesWhatIsNotAnArrayOfNumbers) {
  EXPECT_TRUE(fails(decode(npy("<c8", "1,", "12345678")), "complex numbers"));
  EXPECT_TRUE(fails(decode(npy("|O", "1,", "x")), "Python objects"));
  EXPECT_TRUE(fails(decode(npy("<f4", "1000000000000,", "1234")), "cut short"));
  EXPECT_TRUE(fails(decode(npy("<f4", "0, 4294967296, 4294967296", "")), "impossibly large"));
  EXPECT_TRUE(fails(decode(npy("<f4", "-1,", "1234")), "header is damaged"));
  EXPECT_TRUE(fails(decode(npy("|u1", "1,", "12")), "several arrays"));
  EXPECT_TRUE(fails(decodeInput(npy("|u1", "1,", "1"), "x", anyVector), "leave out ':x'"));
}

TEST(Npz, ChoosesAnArray) {
  EXPECT_TRUE(holds(readInput(sample("one.npz"), anyMatrix), {2, 3}, {1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(holds(readInput(sample("two.npz:weight"), anyMatrix), {2, 3}, {1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(holds(readInput(sample("two.npz:bias"), anyVector), {2}, {1, 0}));
  EXPECT_TRUE(fails(readInput(sample("two.npz"), anyMatrix), "2 arrays, 'weight', 'bias'"));
  EXPECT_TRUE(fails(readInput(sample("two.npz:wieght"), anyMatrix), "did you mean 'weight'?"));
}

TEST(Npz, NoticesAChangedValue) {
  std::string bytes = readFile(sample("one.npz"));
  bytes.at(bytes.find(bytesOf<int16_t>({1, 2, 3, 4}))) = 9;
  EXPECT_TRUE(fails(decode(bytes, anyMatrix), "damaged"));
}

TEST(Safetensors, ChoosesAnArray) {
  std::string file = sample("two.safetensors");
  EXPECT_TRUE(holds(readInput(file + ":weight", anyMatrix), {2, 3}, {1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(holds(readInput(file + ":bias", anyVector), {2}, {1.5, -2}));
  EXPECT_TRUE(fails(readInput(file, anyVector), "2 arrays, 'bias', 'weight'"));
  EXPECT_TRUE(holds(decode(safetensors("I8", "2", "1,3", "x\xff\2")), {2}, {-1, 2}));
}

TEST(Safetensors, ChecksItsHeader) {
  EXPECT_TRUE(fails(decode(safetensors("U8", "2", "0,9", "ab")), "cut short"));
  EXPECT_TRUE(fails(decode(safetensors("U8", "3", "0,2", "ab")), "takes 3 bytes"));
  EXPECT_TRUE(fails(decode(safetensors("U8", "2", "2,0", "ab")), "damaged"));
  EXPECT_TRUE(fails(decode(safetensors("U8", "-2", "0,2", "ab")), "damaged"));
  EXPECT_TRUE(fails(decode(safetensors("F8_E4M3", "2", "0,2", "ab")), "'F8_E4M3'"));
}

TEST(BinaryInputs, AreRefusedWhereverTheyAreCutShort) {
  for (auto [name, key] :
       {std::pair{"fortran.npy", ""}, {"two.npz", "weight"}, {"two.safetensors", "weight"}}) {
    std::string bytes = readFile(sample(name));
    for (size_t size = 0; size < bytes.size(); ++size)
      EXPECT_FALSE(decodeInput(bytes.substr(0, size), key, anyMatrix)) << name << ' ' << size;
  }
}

} // namespace
} // namespace evoc::test
