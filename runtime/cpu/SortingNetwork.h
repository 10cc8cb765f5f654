// Sorts a few words in vectors, with no branch that depends on them.
#ifndef EVOC_RUNTIME_CPU_SORTINGNETWORK_H
#define EVOC_RUNTIME_CPU_SORTINGNETWORK_H

#include <array>
#include <cstdint>
#include <span>

namespace evoc {

/// Past this a radix sort is faster.
constexpr size_t mostInNetwork = 512;

struct alignas(32) NetworkWords : std::array<uint32_t, mostInNetwork> {};

/// Sorts the first `count`, and may overwrite the rest. Needs `baselineLevel`.
void sortByNetwork(NetworkWords &words, size_t count);

/// Gives `visit` the first place and the end of each run of words that agree but for their low
/// bits.
template <class Word, class Visit>
[[gnu::always_inline]] inline void forEachTie(std::span<const Word> words, int lowBits,
                                              Visit visit) {
  Word hasTies = 0;
  for (size_t i = 1; i < words.size(); ++i)
    hasTies |= (words[i - 1] ^ words[i]) >> lowBits == 0;
  for (size_t first = 0, end = 1; hasTies && end < words.size(); first = end++) {
    while (end < words.size() && (words[first] ^ words[end]) >> lowBits == 0)
      ++end;
    if (end - first > 1)
      visit(first, end);
  }
}

} // namespace evoc

#endif
