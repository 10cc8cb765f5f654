// The runs of a batch, in order: the settings of the last sweep change fastest but for the seed.
#ifndef EVOC_RUNTIME_BATCH_SWEEP_H
#define EVOC_RUNTIME_BATCH_SWEEP_H

#include "runtime/run/RunOptions.h"

namespace evoc {

class Sweep {
public:
  struct Axis {
    std::string name;
    std::vector<std::string> values;
  };

  /// `options` must outlive it. Refuses outputs that would not be a file for each run.
  static Expected<Sweep> of(const RunOptions &options);

  size_t runs() const { return count; }
  const std::vector<Axis> &axes() const { return swept; }
  /// Whether --trace names one table for all the runs.
  bool hasJointTrace() const;

  /// The outputs that no single run locks: the table, a joint trace, and each path with its mark.
  std::vector<std::string> namesToLock() const;

  uint64_t seedOf(size_t run) const;
  /// Following `axes`.
  std::vector<std::string> valuesOf(size_t run) const;
  /// Those of the single run that it equals.
  RunOptions optionsOf(size_t run) const;

private:
  explicit Sweep(const RunOptions &options) : options(&options) {}

  const RunOptions *options;
  std::vector<Axis> swept;
  size_t seeds = 1, count = 1;
};

/// Refuses paths that are meant for a batch.
Expected<void> checkSingleRun(const RunOptions &options);

} // namespace evoc

#endif
