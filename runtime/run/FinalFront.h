// The non-dominated individuals of a final population, as CSV.
#ifndef EVOC_RUNTIME_RUN_FINALFRONT_H
#define EVOC_RUNTIME_RUN_FINALFRONT_H

#include "runtime/executor/Executor.h"

namespace evoc {

/// Those of `rows` that no other of them dominates, in lexicographic order. None may hold a NaN.
std::vector<int64_t> keepNonDominated(const Tensor &scores, std::vector<int64_t> rows);

/// Indices into `program.states`.
struct FrontStates {
  size_t scores;
  std::optional<size_t> genes, violation;
};

/// `name` is a record with a matrix `fitness`, or a matrix. If it is empty, there must be only one
/// such record, or else only one matrix of scores.
Expected<FrontStates> findFrontStates(const ProgramInfo &program, const std::string &name);

/// A header, and a row for each feasible individual that no other dominates, by its first
/// objective.
Expected<std::string> formatFront(Executor &executor, const FrontStates &states);

} // namespace evoc

#endif
