// Runs one program on several executors in step, and finds where each first leaves the first.
#ifndef EVOC_RUNTIME_CHECK_COMPARISON_H
#define EVOC_RUNTIME_CHECK_COMPARISON_H

#include "runtime/executor/Executor.h"

namespace evoc {

struct Mismatch {
  /// An element, such as "X[3, 17]"; "the number of evaluations"; or "the end of the run".
  std::string place;
  std::string expected, actual;
};

/// The first element that differs. Both tensors have one type, and canonical NaNs.
std::optional<Mismatch> findMismatch(const std::string &name, const Tensor &expected,
                                     const Tensor &actual);

struct Difference : Mismatch {
  uint32_t generation = 0;
  /// The state or the track, if it is in one.
  std::string name;
  /// What both had after the generation before.
  std::optional<Snapshot> before;
};

struct Comparison {
  /// How far the reference ran, and what ended it early.
  Progress progress;
  /// One for each of the other executors; empty where every bit agreed.
  std::vector<std::optional<Difference>> differences;
  /// The rows that the reference evaluated in the generations that it completed.
  uint64_t evaluations = 0;
};

/// Compares every state and track, and the number of evaluations, after every generation. All NaNs
/// count as one value.
Expected<Comparison>
compareExecutors(Executor &reference, std::span<Executor *const> others, uint64_t seed,
                 std::span<const Tensor> params, uint32_t generations,
                 const std::function<void(uint32_t generation)> &onProgress = {});

} // namespace evoc

#endif
