// The processes that a launcher such as mpirun has started together.
#ifndef EVOC_RUNTIME_EXECUTOR_CLUSTER_H
#define EVOC_RUNTIME_EXECUTOR_CLUSTER_H

#include "runtime/support/Error.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

namespace evoc {

/// All ranks must make the same calls in the same order, up to `leave`. A rank may leave at any
/// point: the next `gather` of the others then fails, with its error or else as interrupted.
class Cluster {
public:
  virtual ~Cluster() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Among those on this machine.
  virtual int localRank() const = 0;
  virtual int localSize() const = 0;
  /// This rank's share of the cores that it may use, each divided among the ranks that may use it.
  virtual int ownCores() const = 0;
  /// The cores of this machine that the job has, and that no rank is bound to.
  virtual int idleCores() const = 0;

  /// What each rank gave, in their order.
  virtual Expected<std::vector<std::string>> gather(std::string_view own) = 0;
  /// The last call. Gives back the outcome, or the error of another rank that leaves with one.
  virtual Expected<void> leave(const Expected<void> &outcome) = 0;
};

struct RowRange {
  int64_t first = 0, end = 0;
};

/// A rank's part of `rows`, which begins at a multiple of `granule`. It may be empty.
inline RowRange shareOf(const Cluster &cluster, int64_t rows, int64_t granule = 1) {
  const int64_t units = (rows + granule - 1) / granule;
  auto startOf = [&](int64_t rank) {
    return std::min(rows, (units * rank + cluster.size() - 1) / cluster.size() * granule);
  };
  return {startOf(cluster.rank()), startOf(cluster.rank() + 1)};
}

/// Fills `all` with each rank's bytes, end to end; `own` may be part of it. `halt` becomes the
/// least of the ranks'.
inline Expected<void> shareRows(Cluster &cluster, std::span<const std::byte> own,
                                std::span<std::byte> all, uint64_t &halt) {
  std::string message(reinterpret_cast<const char *>(&halt), sizeof halt);
  message.append(reinterpret_cast<const char *>(own.data()), own.size());
  Expected<std::vector<std::string>> parts = cluster.gather(message);
  EVOC_TRY(parts);
  for (const std::string &part : *parts) {
    if (part.size() < sizeof halt || part.size() - sizeof halt > all.size())
      return runFailure("the ranks have parted ways: their scores do not fit together");
    uint64_t theirs = 0;
    std::memcpy(&theirs, part.data(), sizeof halt);
    halt = std::min(halt, theirs);
    std::memcpy(all.data(), part.data() + sizeof halt, part.size() - sizeof halt);
    all = all.subspan(part.size() - sizeof halt);
  }
  if (!all.empty())
    return runFailure("the ranks have parted ways: some scores are missing");
  return {};
}

} // namespace evoc

#endif
