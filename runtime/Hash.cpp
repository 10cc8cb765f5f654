// Hashes of tensors and of text.
#include "runtime/Hash.h"

#include "runtime/cpu/CpuExecutor.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

namespace evoc {
namespace {

/// The step and the finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
constexpr uint64_t positionStep = 0x9e3779b97f4a7c15;

template <class Words> [[gnu::always_inline]] inline void mix(Words &x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  x ^= x >> 31;
}

constexpr int32_t magnitudeMask = 0x7fffffff, infinityBits = 0x7f800000;

/// Inlined into one function for each instruction set.
[[gnu::always_inline]] inline uint64_t sumWords(std::span<const std::byte> data, bool isFloat) {
  constexpr size_t lanes = 8;
  using Words = uint64_t __attribute__((vector_size(8 * lanes)));
  using Floats = int32_t __attribute__((vector_size(8 * lanes)));
  const int32_t largestKeptMagnitude = isFloat ? infinityBits : magnitudeMask;

  Words sums{}, positions = Words{1, 2, 3, 4, 5, 6, 7, 8} * positionStep;
  for (size_t offset = 0; offset < data.size(); offset += sizeof(Words)) {
    const size_t leftBytes = data.size() - offset;
    Floats bits{};
    Words present = ~Words{};
    if (leftBytes >= sizeof bits) [[likely]] {
      std::memcpy(&bits, &data[offset], sizeof bits);
    } else {
      Floats padded{};
      std::memcpy(&padded, &data[offset], leftBytes);
      bits = padded;
      present = reinterpret_cast<Words>(Words{0, 8, 16, 24, 32, 40, 48, 56} < leftBytes);
    }
    Floats isNan = (bits & magnitudeMask) > largestKeptMagnitude;
    bits = (bits & ~isNan) | (isNan & int32_t{canonicalNanBits});
    Words terms = reinterpret_cast<Words>(bits) + positions;
    mix(terms);
    sums += terms & present;
    positions += lanes * positionStep;
  }
  uint64_t sum = 0;
  for (size_t lane = 0; lane < lanes; ++lane)
    sum += sums[lane];
  return sum;
}

[[gnu::target("avx512f,avx512dq")]] uint64_t sumWordsAvx512(std::span<const std::byte> data,
                                                            bool isFloat) {
  return sumWords(data, isFloat);
}

[[gnu::target("avx2")]] uint64_t sumWordsAvx2(std::span<const std::byte> data, bool isFloat) {
  return sumWords(data, isFloat);
}

} // namespace

void canonicalizeNans(Tensor &tensor) {
  if (tensor.type.element != ElementType::F32)
    return;
  for (size_t offset = 0; offset < tensor.data.size(); offset += sizeof(float)) {
    int32_t bits;
    std::memcpy(&bits, &tensor.data[offset], sizeof bits);
    if ((bits & magnitudeMask) > infinityBits)
      std::memcpy(&tensor.data[offset], &canonicalNanBits, sizeof bits);
  }
}

uint64_t hashTensor(const Tensor &tensor) {
  bool isFloat = tensor.type.element == ElementType::F32;
  if (hostSupports("x86-64-v4"))
    return sumWordsAvx512(tensor.data, isFloat);
  if (hostSupports("x86-64-v3"))
    return sumWordsAvx2(tensor.data, isFloat);
  return sumWords(tensor.data, isFloat);
}

uint64_t combineHashes(std::span<const uint64_t> hashes) {
  uint64_t combined = 0;
  for (uint64_t hash : hashes) {
    combined += hash + positionStep;
    mix(combined);
  }
  return combined;
}

std::string formatHash(uint64_t hash) { return fmt::format("{:016x}", hash); }

std::string hashText(std::string_view text) {
  return formatHash(XXH3_64bits(text.data(), text.size()));
}

} // namespace evoc
