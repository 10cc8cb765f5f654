// Sorts from the lowest digit up, over only the bits in which the keys differ. The scores of a
// population lie close together, so two passes are usually enough. On a few thousand items
// this is as fast as Highway's vqsort with AVX-512, faster with AVX2, and needs no shared library.
#include "runtime/cpu/RadixSort.h"

#include "runtime/cpu/SortingNetwork.h"
#include "runtime/cpu/Vectors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace evoc {
namespace {

/// The counts of one digit and the places being written must stay in the first-level cache.
constexpr int mostDigitBits = 11;
constexpr int leastDigitBits = 8;

uint32_t keyOf(KeyedIndex item) { return item >> 32; }

template <int Passes>
EVOC_VECTORS KeyedIndex *sortInPasses(KeyedIndex *from, KeyedIndex *to, size_t count,
                                      uint32_t leastKey, int bits) {
  const int digitBits = (bits + Passes - 1) / Passes;
  const uint32_t digits = 1u << digitBits;
  auto digitOf = [=](KeyedIndex item, int pass) {
    return (keyOf(item) - leastKey) >> (pass * digitBits) & (digits - 1);
  };
  std::array<std::array<uint32_t, 1 << mostDigitBits>, Passes> places;
  for (auto &counts : places)
    std::fill_n(counts.begin(), digits, 0);
  for (KeyedIndex item : std::span(from, count))
#pragma GCC unroll 4
    for (int pass = 0; pass < Passes; ++pass)
      ++places[pass][digitOf(item, pass)];

  for (int pass = 0; pass < Passes; ++pass) {
    for (uint32_t digit = 0, before = 0; digit < digits; ++digit)
      before += std::exchange(places[pass][digit], before);
    for (KeyedIndex item : std::span(from, count))
      to[places[pass][digitOf(item, pass)]++] = item;
    std::swap(from, to);
  }
  return from;
}

EVOC_VECTORS std::pair<uint32_t, uint32_t> keyRange(std::span<const KeyedIndex> items) {
  uint32_t least = ~0u, most = 0;
  for (KeyedIndex item : items) {
    least = std::min(least, keyOf(item));
    most = std::max(most, keyOf(item));
  }
  return {least, most};
}

/// A word holds an item's place, below as many of its key's leading bits as fit. Items that those
/// do not tell apart are sorted again.
EVOC_VECTORS void sortFew(std::span<KeyedIndex> items, KeyedIndex *sorted, uint32_t leastKey,
                          int bits) {
  const size_t count = items.size();
  const int placeBits = std::bit_width(count - 1), dropped = std::max(bits + placeBits - 32, 0);
  NetworkWords words;
  for (uint32_t place = 0; place < count; ++place)
    words[place] = (keyOf(items[place]) - leastKey) >> dropped << placeBits | place;
  sortByNetwork(words, count);
  for (size_t i = 0; i < count; ++i)
    sorted[i] = items[words[i] & ((1U << placeBits) - 1)];
  if (dropped == 0)
    return;
  forEachTie(std::span<const uint32_t>(words.data(), count), placeBits,
             [&](size_t first, size_t end) {
               const KeyedIndex *again = radixSort({sorted + first, sorted + end}, items.data());
               if (again == items.data())
                 std::copy_n(again, end - first, sorted + first);
             });
}

} // namespace

KeyedIndex *radixSort(std::span<KeyedIndex> items, KeyedIndex *spare) {
  if (items.size() < 2)
    return items.data();
  auto [least, most] = keyRange(items);
  const int bits = std::bit_width(most - least);
  // More digit values than items would cost more than they save.
  const int digitBits =
      std::clamp<int>(std::bit_width(items.size()), leastDigitBits, mostDigitBits);
  constexpr std::array sorts{sortInPasses<1>, sortInPasses<2>, sortInPasses<3>, sortInPasses<4>};
  if (bits == 0)
    return items.data();
  if (items.size() <= mostInNetwork) {
    sortFew(items, spare, least, bits);
    return spare;
  }
  return sorts[(bits - 1) / digitBits](items.data(), spare, items.size(), least, bits);
}

} // namespace evoc
