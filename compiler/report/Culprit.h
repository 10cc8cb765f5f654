// Finds the kernel at which a target first leaves the interpreter, within a generation.
#ifndef EVOC_COMPILER_REPORT_CULPRIT_H
#define EVOC_COMPILER_REPORT_CULPRIT_H

#include "runtime/check/Comparison.h"
#include "runtime/plan/Plan.h"

#include <memory>

namespace evoc {
struct Graph;
} // namespace evoc

namespace evoc::report {

struct Culprit {
  /// Several if they make up a loop, which is judged as a whole.
  std::vector<std::string> kernels;
  /// The first element that it gets wrong, and the lines that lead to that value, outermost first.
  Mismatch mismatch;
  std::vector<unsigned> lines;
  /// All that are fused into it.
  std::vector<unsigned> fusedLines;
};

struct Suspect {
  std::shared_ptr<const Graph> graph;
  std::shared_ptr<const Plan> plan;
  /// For the target that went wrong.
  std::function<Expected<std::unique_ptr<Executor>>(std::shared_ptr<const Plan>)> createExecutor;
  uint64_t seed = 0;
  std::span<const Tensor> params;
  /// That the plan was compiled for.
  uint64_t memoryLimitBytes = UINT64_MAX;
  /// It must give the same scores whenever it gets the same rows.
  std::shared_ptr<ExternHandler> externs;
};

/// Runs the generation after `before`, or generation 0, again and again: each time one step
/// further, until what a step stores is not what the interpreter makes of the graph that was fused.
/// Finds nothing if the fault does not repeat, or lies in a pass before fusion.
Expected<std::optional<Culprit>> findCulprit(const Suspect &suspect,
                                             const std::optional<Snapshot> &before);

} // namespace evoc::report

#endif
