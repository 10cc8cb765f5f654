// Hashes of tensors and of text.
#include "runtime/support/Hash.h"

#include "runtime/support/Levels.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>
#include <limits>

namespace evoc {
namespace {

/// How to find the NaNs among elements that are read as the signed integer `Bits`.
template <class Bits> struct NanRule {
  static constexpr Bits magnitudeMask = std::numeric_limits<Bits>::max();
  Bits largestKeptMagnitude, canonicalBits;
};

/// Calls `use` with the rule of a type. That of an integer or a bool finds nothing.
template <class Use> auto withNanRule(ElementType type, Use use) {
  switch (type) {
  case ElementType::F16:
    return use(NanRule<int16_t>{0x7c00, 0x7e00});
  case ElementType::BF16:
    return use(NanRule<int16_t>{0x7f80, 0x7fc0});
  case ElementType::F32:
    return use(NanRule<int32_t>{0x7f800000, canonicalNanBits});
  case ElementType::F64:
    return use(NanRule<int64_t>{0x7ff0000000000000, 0x7ff8000000000000});
  case ElementType::I32:
  case ElementType::I64:
  case ElementType::Bool:
    break;
  }
  return use(NanRule<int32_t>{NanRule<int32_t>::magnitudeMask, 0});
}

/// Inlined into one function for each instruction set.
template <class Bits>
[[gnu::always_inline]] inline uint64_t sumWords(std::span<const std::byte> data, uint64_t firstWord,
                                                NanRule<Bits> rule) {
  constexpr size_t lanes = 8;
  using Words = uint64_t __attribute__((vector_size(8 * lanes)));
  using Elements [[gnu::vector_size(8 * lanes)]] = Bits;

  Words sums{}, positions = (Words{1, 2, 3, 4, 5, 6, 7, 8} + firstWord) * hashPositionStep;
  for (size_t offset = 0; offset < data.size(); offset += sizeof(Words)) {
    const size_t leftBytes = data.size() - offset;
    Elements bits{};
    Words present = ~Words{};
    if (leftBytes >= sizeof bits) [[likely]] {
      std::memcpy(&bits, &data[offset], sizeof bits);
    } else {
      Elements padded{};
      std::memcpy(&padded, &data[offset], leftBytes);
      bits = padded;
      present = reinterpret_cast<Words>(Words{0, 8, 16, 24, 32, 40, 48, 56} < leftBytes);
    }
    Elements isNan = (bits & rule.magnitudeMask) > rule.largestKeptMagnitude;
    bits = (bits & ~isNan) | (isNan & rule.canonicalBits);
    Words terms = reinterpret_cast<Words>(bits) + positions;
    mixForHash(terms);
    sums += terms & present;
    positions += lanes * hashPositionStep;
  }
  uint64_t sum = 0;
  for (size_t lane = 0; lane < lanes; ++lane)
    sum += sums[lane];
  return sum;
}

#ifdef __x86_64__
template <class Bits>
[[gnu::target("avx512f,avx512bw,avx512dq")]] uint64_t
sumWordsAvx512(std::span<const std::byte> data, uint64_t firstWord, NanRule<Bits> rule) {
  return sumWords(data, firstWord, rule);
}

template <class Bits>
[[gnu::target("avx2")]] uint64_t sumWordsAvx2(std::span<const std::byte> data, uint64_t firstWord,
                                              NanRule<Bits> rule) {
  return sumWords(data, firstWord, rule);
}
#endif

} // namespace

NanPattern nanPatternOf(ElementType type) {
  return withNanRule(type, []<class Bits>(NanRule<Bits> rule) {
    return NanPattern{8 * sizeof(Bits), static_cast<uint64_t>(rule.largestKeptMagnitude),
                      static_cast<uint64_t>(rule.canonicalBits)};
  });
}

void canonicalizeNans(Tensor &tensor) {
  withNanRule(tensor.type.element, [&]<class Bits>(NanRule<Bits> rule) {
    if (rule.largestKeptMagnitude == rule.magnitudeMask)
      return;
    for (size_t offset = 0; offset < tensor.data.size(); offset += sizeof(Bits)) {
      Bits bits;
      std::memcpy(&bits, &tensor.data[offset], sizeof bits);
      if ((bits & rule.magnitudeMask) > rule.largestKeptMagnitude)
        std::memcpy(&tensor.data[offset], &rule.canonicalBits, sizeof bits);
    }
  });
}

uint64_t hashTensor(const Tensor &tensor) { return hashPiece(tensor.type.element, tensor.data, 0); }

uint64_t hashPiece(ElementType type, std::span<const std::byte> piece, uint64_t offsetBytes) {
  const uint64_t firstWord = offsetBytes / sizeof(uint64_t);
  return withNanRule(type, [&](auto rule) {
#ifdef __x86_64__
    static const bool hasAvx512 = hostSupports("x86-64-v4"), hasAvx2 = hostSupports("x86-64-v3");
    if (hasAvx512)
      return sumWordsAvx512(piece, firstWord, rule);
    if (hasAvx2)
      return sumWordsAvx2(piece, firstWord, rule);
#endif
    return sumWords(piece, firstWord, rule);
  });
}

uint64_t combineHashes(std::span<const uint64_t> hashes) {
  uint64_t combined = 0;
  for (uint64_t hash : hashes) {
    combined += hash + hashPositionStep;
    mixForHash(combined);
  }
  return combined;
}

std::string formatHash(uint64_t hash) { return fmt::format("{:016x}", hash); }

std::string hashTextWidely(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return formatHash(hash.high64) + formatHash(hash.low64);
}

std::string hashText(std::string_view text) {
  return formatHash(XXH3_64bits(text.data(), text.size()));
}

} // namespace evoc
