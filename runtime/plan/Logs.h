// What a `print` leaves in a track slot; and likewise a check that shows why it held.
//
// A log is f64s: how often its place was reached, how many entries it has kept, and those entries.
// An entry has an index for each level, and then the shown elements of each value. An i64 has all
// its upper halves, and then all its lower halves. An entry with none of those has a 0.
#ifndef EVOC_RUNTIME_PLAN_LOGS_H
#define EVOC_RUNTIME_PLAN_LOGS_H

#include "runtime/support/Tensor.h"

namespace evoc {

struct LogInfo {
  /// A map or a loop round the place.
  struct Level {
    /// Levels and logs are numbered together, in the order in which a generation reaches them.
    uint32_t order = 0;
    /// What people read round its index, as in "individual 3 of cost".
    std::string before, after;
  };
  /// Text, and what follows it.
  struct Part {
    std::string text;
    std::optional<TensorType> value;
    /// Of `spell`. The value is its numbers, and the log has as many picks and then all of them.
    std::vector<std::string> words;
  };

  std::vector<Level> levels;
  uint32_t order = 0;
  std::vector<Part> parts;
  /// As "file:line".
  std::string place;
  /// Whether it tells of a check, and is no `print`.
  bool isWitness = false;
  /// Of a `print`: whether it is reached in generation 0, and if not in the later ones.
  bool isInitial = false;
  uint32_t capacity = 0;
  /// In a track slot. A multiple of 16.
  uint64_t offsetBytes = 0;

  static constexpr int64_t headElements = 2;
  int64_t entryElements() const;
  int64_t bytes() const { return 8 * (headElements + capacity * entryElements()); }
};

/// Of a tensor, unless it has so many axes that even their ends are more.
constexpr int64_t mostShownElements = 64;
constexpr int64_t mostSpelledWords = 65536;

/// The type of the part that a log keeps. Where an axis is shorter, it has both ends, half each.
TensorType shownPartOf(const TensorType &whole);

} // namespace evoc

#endif
