// Top-k in four stages: turn scores into unsigned keys, drop those that cannot be among the best,
// sort the rest, and merge them with the leading scores if those were in order already, as the
// survivors of the last generation are.
#include "runtime/cpu/TopK.h"

#include "runtime/cpu/RadixSort.h"
#include "runtime/cpu/Vectors.h"
#include "runtime/support/ScoreOrder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace evoc {
namespace {

using namespace vectors;

/// Lets ScoreOrder.h work on vectors. It is not compiled for AVX2, so it may not pass a bare one.
struct VectorWords {
  struct U32 {
    Keys keys;
    EVOC_VECTORS U32 operator&(const U32 &y) const { return {keys & y.keys}; }
    EVOC_VECTORS U32 operator^(const U32 &y) const { return {keys ^ y.keys}; }
    EVOC_VECTORS U32 operator-(const U32 &y) const { return {keys - y.keys}; }
    EVOC_VECTORS U32 operator>(const U32 &y) const {
      return {reinterpret_cast<Keys>(keys > y.keys)};
    }
  };
  EVOC_VECTORS U32 u32(uint32_t value) const { return {Keys{} + value}; }
  EVOC_VECTORS U32 select(const U32 &mask, const U32 &ifSet, const U32 &ifClear) const {
    return {reinterpret_cast<Ints>(mask.keys) < 0 ? ifSet.keys : ifClear.keys};
  }
};

/// A lower key is a better score, and scores that tie have the same key. May write up to a vector
/// past the last key.
template <bool IsFloat, bool Largest>
EVOC_VECTORS void writeKeys(ScoreSegment segment, uint32_t *keys) {
  const auto *scores = static_cast<const uint32_t *>(segment.scores);
  uint32_t i = 0;
  for (; i + lanes <= segment.count; i += lanes) {
    Keys made =
        placeOfScore(VectorWords(), VectorWords::U32{load(scores + i)}, IsFloat, Largest).keys;
    std::memcpy(keys + i, &made, sizeof made);
  }
  if (i == segment.count)
    return;
  VectorWords::U32 last{};
  std::memcpy(&last, scores + i, (segment.count - i) * sizeof *scores);
  last = placeOfScore(VectorWords(), last, IsFloat, Largest);
  std::memcpy(keys + i, &last, sizeof last);
}

EVOC_VECTORS bool isSorted(const uint32_t *keys, uint32_t count) {
  uint32_t i = 0;
  for (; i + lanes < count; i += lanes)
    if (laneBits(load(keys + i) > load(keys + i + 1)) != 0)
      return false;
  return std::is_sorted(keys + i, keys + count);
}

EVOC_VECTORS uint32_t greatestKey(const uint32_t *keys, uint32_t count) {
  uint32_t most = 0;
  for (uint32_t key : std::span(keys, count))
    most = std::max(most, key);
  return most;
}

/// Collects those of keys [first, end) that are at most `bound`, in order, and counts them.
EVOC_VECTORS uint32_t collect(const uint32_t *keys, uint32_t first, uint32_t end, uint32_t bound,
                              KeyedIndex *candidates) {
  uint32_t count = 0, i = first;
#ifdef __x86_64__
  for (; i + lanes <= end; i += lanes) {
    Keys some = load(keys + i);
    uint32_t kept = laneBits(some <= bound);
    __m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(lanesInSet[kept]));
    __m256i keptKeys = _mm256_permutevar8x32_epi32(reinterpret_cast<__m256i>(some), order);
    auto indices = reinterpret_cast<__m256i>(reinterpret_cast<Keys>(order) + i);
    // Unpacking works within halves: these are candidates 0, 1, 4, 5 and 2, 3, 6, 7.
    __m256i low = _mm256_unpacklo_epi32(indices, keptKeys);
    __m256i high = _mm256_unpackhi_epi32(indices, keptKeys);
    auto *to = reinterpret_cast<__m128i *>(candidates + count);
    _mm256_storeu2_m128i(to + 2, to, low);
    _mm256_storeu2_m128i(to + 3, to + 1, high);
    count += std::popcount(kept);
  }
#endif
  for (; i < end; ++i)
    if (keys[i] <= bound)
      candidates[count++] = KeyedIndex{keys[i]} << 32 | i;
  return count;
}

/// A bound that at least k keys are very likely to meet, and not many more, from a sample.
uint32_t estimateBound(const uint32_t *keys, uint32_t count, uint32_t k) {
  constexpr uint32_t samples = 96;
  double expectedRank = static_cast<double>(samples) * k / count;
  auto rank = static_cast<uint32_t>(expectedRank + 2 * std::sqrt(expectedRank) + 2);
  if (count < 4 * samples || rank >= samples)
    return lastPlace;
  std::array<KeyedIndex, samples> sample, spare;
  for (uint32_t i = 0; i < samples; ++i)
    sample[i] = KeyedIndex{keys[uint64_t{i} * count / samples]} << 32 | i;
  return radixSort(sample, spare.data())[rank] >> 32;
}

/// Merges sorted candidates into the k sorted keys that lead the scores, keeping the best k.
class PrefixMerge {
public:
  /// `candidates[count]` must be there, with the worst key.
  PrefixMerge(const uint32_t *prefix, const KeyedIndex *candidates, uint32_t count)
      : prefix(prefix), candidates(candidates), count(count) {}

  /// Each step of a merge waits for the one before, so several stretches advance side by side.
  EVOC_VECTORS void writeTo(std::span<int32_t> result) const {
    constexpr size_t stretches = 4;
    const size_t length = result.size() / stretches;
    std::array<size_t, stretches> taken;
    for (size_t s = 0; s < stretches; ++s)
      taken[s] = candidatesBefore(s * length);
    for (size_t i = 0; i < length; ++i)
#pragma GCC unroll 4
      for (size_t s = 0; s < stretches; ++s)
        result[s * length + i] = next(s * length + i, taken[s]);
    for (size_t place = stretches * length; place < result.size(); ++place)
      result[place] = next(place, taken.back());
  }

private:
  /// A tie goes to the prefix, whose indices are lower.
  bool candidateWins(size_t place, size_t taken) const {
    return candidates[taken] >> 32 < prefix[place - taken];
  }

  int32_t next(size_t place, size_t &taken) const {
    uint32_t wins = candidateWins(place, taken);
    auto fromPrefix = static_cast<uint32_t>(place - taken);
    auto fromCandidates = static_cast<uint32_t>(candidates[taken]);
    taken += wins;
    // Masks, because a branch here could not be predicted.
    return static_cast<int32_t>(fromPrefix ^ ((fromPrefix ^ fromCandidates) & -wins));
  }

  size_t candidatesBefore(size_t place) const {
    size_t low = 0, high = std::min<size_t>(place, count);
    while (low < high) {
      size_t middle = (low + high) / 2;
      if (candidateWins(place - 1, middle))
        low = middle + 1;
      else
        high = middle;
    }
    return low;
  }

  const uint32_t *prefix;
  const KeyedIndex *candidates;
  uint32_t count;
};

} // namespace

void selectTopK(std::span<const ScoreSegment> segments, ElementType scoreType, bool largest,
                std::span<int32_t> result, void *scratch) {
  const auto k = static_cast<uint32_t>(result.size());
  uint32_t scores = 0;
  for (ScoreSegment segment : segments)
    scores += segment.count;
  auto *candidates = static_cast<KeyedIndex *>(scratch);
  auto *keys = reinterpret_cast<uint32_t *>(candidates + scores);
  auto *write = scoreType == ElementType::F32
                    ? (largest ? writeKeys<true, true> : writeKeys<true, false>)
                    : (largest ? writeKeys<false, true> : writeKeys<false, false>);
  uint32_t *nextKey = keys;
  for (ScoreSegment segment : segments) {
    write(segment, nextKey);
    nextKey += segment.count;
  }

  // With k far below the number of scores, the first k give a poor bound even if they are sorted.
  if (k >= scores / 8 && isSorted(keys, k)) {
    uint32_t last = keys[k - 1];
    uint32_t count = last == 0 ? 0 : collect(keys, k, scores, last - 1, candidates);
    // The sort may overwrite every key but the first k.
    KeyedIndex *sorted = radixSort({candidates, count}, candidates + scores + (k + 1) / 2);
    sorted[count] = KeyedIndex{lastPlace} << 32;
    PrefixMerge(keys, sorted, count).writeTo(result);
    return;
  }

  // The rows that a mask has ruled out share the worst score, and need no sorting.
  const uint32_t worst = greatestKey(keys, scores), bound = estimateBound(keys, scores, k);
  uint32_t count = bound < worst ? collect(keys, 0, scores, bound, candidates) : 0;
  if (count < k && worst > 0)
    count = collect(keys, 0, scores, worst - 1, candidates);
  for (uint32_t i = 0, place = count; place < k; ++i) {
    result[place] = static_cast<int32_t>(i);
    place += keys[i] == worst;
  }
  const KeyedIndex *sorted = radixSort({candidates, count}, candidates + scores);
  std::transform(sorted, sorted + std::min(k, count), result.begin(),
                 [](KeyedIndex candidate) { return static_cast<int32_t>(candidate); });
}

} // namespace evoc
