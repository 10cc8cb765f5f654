// Many runs of one compiled program: seeds, times every combination of swept params.
#ifndef EVOC_RUNTIME_BATCH_BATCH_H
#define EVOC_RUNTIME_BATCH_BATCH_H

#include "runtime/batch/BatchNews.h"
#include "runtime/plan/Plan.h"
#include "runtime/run/RunOptions.h"

namespace evoc {

/// Checks the options of a batch, and sets `lanes`. To be called before an executor is made.
Expected<void> planLanes(RunOptions &options);

/// For --resume: those of the first checkpoint that there is, with run 0's seed and no swept param.
Expected<std::optional<Settings>> findStoredSettings(const RunOptions &options);

/// Its functions are called on the thread of runBatch.
struct BatchObserver {
  /// Once all is checked, and before any run begins.
  std::function<void()> onStart;
  /// Some ten times a second.
  std::function<void(size_t begunRuns, size_t runs)> onProgress;
  /// Soon after a run of any rank has ended.
  std::function<void(const BatchRow &)> onRow;
  /// For each run, or empty: whether to leave it out. All ranks must agree.
  std::vector<bool> leftOut;
  /// The scalar track of which each row gets a curve: its first generation, and the last within
  /// each two-hundredth of the budget.
  std::optional<size_t> curveTrack;
};

struct BatchResult {
  /// In order, and of all ranks. An interrupt leaves out the runs that had not begun.
  std::vector<BatchRow> rows;
  /// The runs that went on at once in this process.
  int lanes = 1;
  double seconds = 0;
  /// Why the table or the joint trace could not be written.
  std::vector<Error> fileErrors;
};

/// A run that fails costs only its row. `executor` may serve the first lane, and the others are
/// made from `plan`, unless that is null.
Expected<BatchResult> runBatch(Executor &executor, const std::shared_ptr<const Plan> &plan,
                               const RunOptions &options, const BatchObserver &observer = {});

} // namespace evoc

#endif
