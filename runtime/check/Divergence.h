// Finds where two trajectories part, which need not come from the same program.
#ifndef EVOC_RUNTIME_CHECK_DIVERGENCE_H
#define EVOC_RUNTIME_CHECK_DIVERGENCE_H

#include "runtime/check/Comparison.h"
#include "runtime/formats/Recording.h"

namespace evoc {

struct Divergence {
  uint32_t generation = 0;
  /// The states whose hashes differ in that generation.
  std::vector<std::string> states;
  /// The first element of each track that differs, the number of evaluations, or the end.
  std::vector<Mismatch> values;
};

/// Takes the generations of a second trajectory one by one, and compares them with a recording.
class DivergenceFinder {
public:
  /// States and tracks are matched by name, and what is left in order and by type, as if renamed.
  DivergenceFinder(const Recording &first, const Settings &second);

  void add(const Record &record);
  /// `stoppedBy` says why the second has no more.
  void finish(std::string_view stoppedBy);

  const std::optional<Divergence> &divergence() const { return earliest; }
  /// Where a track first differs, if that is only later.
  const std::optional<Divergence> &laterInTracks() const { return visible; }
  bool hasSeenEnough() const { return visible || (earliest && !earliest->values.empty()); }

  /// Such as "state X": what each has that the other has not.
  std::vector<std::string> onlyInFirst, onlyInSecond;
  uint64_t comparedGenerations = 0;

private:
  using Pairs = std::vector<std::pair<size_t, size_t>>;

  Pairs match(std::string_view noun, const std::vector<Settings::Value> &ofFirst,
              const std::vector<Settings::Value> &ofSecond);

  const Recording &first;
  Pairs states, tracks;
  std::optional<uint32_t> lastGeneration;
  std::optional<Divergence> earliest, visible;
};

} // namespace evoc

#endif
