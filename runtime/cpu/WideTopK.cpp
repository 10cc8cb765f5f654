// Top-k of 64-bit keys. It leaves out those that are in place or cannot be among the best, sorts
// the rest by the leading bits in which they differ, and sorts again any that those leave tied.
#include "runtime/cpu/RadixSort.h"
#include "runtime/cpu/SortingNetwork.h"
#include "runtime/cpu/TopK.h"
#include "runtime/cpu/Vectors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace evoc {
namespace {

using Longs = int64_t __attribute__((vector_size(8 * vectors::lanes)));

/// Sorts `indices`, which ascend, by their keys. `items` and `spare` have room for as many.
EVOC_VECTORS void sortIndices(const int64_t *keys, std::span<int32_t> indices, KeyedIndex *items,
                              KeyedIndex *spare) {
  const size_t count = indices.size();
  int64_t least = INT64_MAX, most = INT64_MIN;
  for (size_t i = 0; i < count; ++i) {
    const int64_t key = keys[indices[i]];
    items[i] = key;
    least = std::min(least, key);
    most = std::max(most, key);
  }
  if (least >= most)
    return;
  const int bits = std::bit_width(static_cast<uint64_t>(most) - least);
  // Enough that few tie, and few enough for a network's words or two or three passes of digits.
  const int placeBits = std::bit_width(count - 1);
  const int keptBits = count <= mostInNetwork ? 32 - placeBits : placeBits <= 14 ? 22 : 32;
  const int dropped = std::max(bits - keptBits, 0);
  auto sortAgain = [&](size_t first, size_t end) {
    sortIndices(keys, indices.subspan(first, end - first), items + first, spare + first);
  };

  if (count <= mostInNetwork) {
    NetworkWords words;
    for (uint32_t place = 0; place < count; ++place) {
      words[place] = (items[place] - least) >> dropped << placeBits | place;
      spare[place] = indices[place];
    }
    sortByNetwork(words, count);
    for (size_t i = 0; i < count; ++i)
      indices[i] = static_cast<int32_t>(spare[words[i] & ((1U << placeBits) - 1)]);
    if (dropped > 0)
      forEachTie(std::span<const uint32_t>(words.data(), count), placeBits, sortAgain);
    return;
  }
  for (size_t i = 0; i < count; ++i)
    items[i] = (items[i] - least) >> dropped << 32 | indices[i];
  const std::span<const KeyedIndex> sorted(radixSort({items, count}, spare), count);
  for (size_t i = 0; i < count; ++i)
    indices[i] = static_cast<int32_t>(sorted[i]);
  if (dropped > 0)
    forEachTie(sorted, 32, sortAgain);
}

EVOC_VECTORS int64_t greatestOf(std::span<const int64_t> keys) {
  // Side by side, since each comparison waits for the one before.
  std::array<int64_t, 16> most;
  most.fill(INT64_MIN);
  size_t i = 0;
  for (; i + most.size() <= keys.size(); i += most.size())
    for (size_t lane = 0; lane < most.size(); ++lane)
      most[lane] = std::max(most[lane], keys[i + lane]);
  int64_t greatest = std::ranges::max(most);
  for (int64_t key : keys.subspan(i))
    greatest = std::max(greatest, key);
  return greatest;
}

EVOC_VECTORS size_t startOfSortedEnd(std::span<const int64_t> keys) {
  size_t start = keys.size() - 1;
  for (; start >= vectors::lanes; start -= vectors::lanes) {
    Longs earlier, later;
    std::memcpy(&earlier, &keys[start - vectors::lanes], sizeof earlier);
    std::memcpy(&later, &keys[start - vectors::lanes + 1], sizeof later);
    if (const uint32_t falls =
            vectors::laneBits(__builtin_convertvector(earlier > later, vectors::Ints)))
      return start - vectors::lanes + std::bit_width(falls);
  }
  while (start > 0 && keys[start - 1] <= keys[start])
    --start;
  return start;
}

/// A key that at least k are very likely to be below, and not many more, from a sample.
int64_t estimateLimit(std::span<const int64_t> keys, size_t k) {
  std::array<int64_t, 96> sample;
  const double expectedRank = static_cast<double>(sample.size() * k) / keys.size();
  const auto rank = static_cast<size_t>(expectedRank + 2 * std::sqrt(expectedRank) + 2);
  if (keys.size() <= 2 * mostInNetwork || rank >= sample.size())
    return INT64_MAX;
  for (size_t i = 0; i < sample.size(); ++i)
    sample[i] = keys[i * keys.size() / sample.size()];
  std::ranges::nth_element(sample, sample.begin() + rank);
  return sample[rank];
}

/// Writes the indices of the keys that are below `limit`, or else equal to it, until there are
/// `enough`; and counts them. May write up to a vector more.
template <bool Below>
EVOC_VECTORS size_t listKeys(std::span<const int64_t> keys, int64_t limit, size_t enough,
                             int32_t *indices) {
  size_t count = 0, i = 0;
  for (; i + vectors::lanes <= keys.size() && count < enough; i += vectors::lanes) {
    Longs some;
    std::memcpy(&some, &keys[i], sizeof some);
    const auto held = __builtin_convertvector(Below ? some < limit : some == limit, vectors::Ints);
    count += vectors::listLanes(vectors::laneBits(held), i, indices + count);
  }
  for (; i < keys.size() && count < enough; ++i) {
    indices[count] = static_cast<int32_t>(i);
    count += Below ? keys[i] < limit : keys[i] == limit;
  }
  return count;
}

} // namespace

void selectWideTopK(std::span<const int64_t> keys, std::span<int32_t> result, void *scratch) {
  auto *items = static_cast<KeyedIndex *>(scratch), *spare = items + keys.size();
  auto *indices = reinterpret_cast<int32_t *>(spare + keys.size());

  // The rows that have left a sorted population stay where they are.
  const size_t settled = startOfSortedEnd(keys);
  const int64_t worst = greatestOf(keys.first(settled));
  keys = keys.first(std::lower_bound(keys.begin() + settled, keys.end(), worst) - keys.begin());
  const size_t k = std::min(result.size(), keys.size());
  std::iota(result.begin() + k, result.end(), static_cast<int32_t>(k));

  // The rows that a mask has ruled out share the worst key, and need no sorting.
  const int64_t limit = k == 0 ? worst : std::min(estimateLimit(keys, k), worst);
  size_t count = listKeys<true>(keys, limit, SIZE_MAX, indices);
  if (count < k && limit < worst)
    count = listKeys<true>(keys, worst, SIZE_MAX, indices);
  sortIndices(keys.data(), {indices, count}, items, spare);
  if (count < k)
    listKeys<false>(keys, worst, k - count, indices + count);
  std::copy_n(indices, k, result.begin());
}

} // namespace evoc
