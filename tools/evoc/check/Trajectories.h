// Words how two trajectories and their settings differ, for `check --against` and `diff`.
#ifndef EVOC_TOOLS_EVOC_CHECK_TRAJECTORIES_H
#define EVOC_TOOLS_EVOC_CHECK_TRAJECTORIES_H

#include "runtime/check/Divergence.h"
#include "tools/evoc/check/Finding.h"

namespace evoc {

struct TrajectoryReport {
  bool differs = false;
  /// The verdict first.
  std::vector<std::string> lines;
  Json json;

  /// Each line indented, and with its newline.
  std::string text() const;
};

/// `names` are what to call the two, such as "recorded" and "now". With `mayAdd`, a state or a
/// track that only the second has is no difference.
TrajectoryReport describeTrajectories(const DivergenceFinder &finder,
                                      const std::vector<Change> &changes,
                                      const std::array<std::string, 2> &names, bool mayAdd);

} // namespace evoc

#endif
