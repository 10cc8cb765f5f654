// What an executor calls for an `extern objective`.
#ifndef EVOC_RUNTIME_EXECUTOR_EXTERNHANDLER_H
#define EVOC_RUNTIME_EXECUTOR_EXTERNHANDLER_H

#include "runtime/plan/Program.h"
#include "runtime/support/Error.h"

#include <functional>

namespace evoc {

/// Rows in a GPU's memory. The context is current.
struct DeviceRows {
  const void *x = nullptr;
  void *y = nullptr, *stream = nullptr;
  /// Waits for the stream, and copies the scores to ExternBatch::y.
  std::function<Expected<void>()> fetchScores;
};

/// Consecutive rows of one call in the program; at least one.
struct ExternBatch {
  /// In ProgramInfo::externs.
  uint32_t number = 0;
  uint64_t seed = 0;
  uint32_t generation = 0;
  int64_t firstRow = 0, rows = 0;
  /// Null if there is a `device`.
  const std::byte *x = nullptr;
  std::byte *y = nullptr;
  const DeviceRows *device = nullptr;
  /// Whether other ranks have the rest of the rows.
  bool isShard = false;
  /// False if more chunks of the call follow.
  bool endsCall = true;
  /// For a handler that waits. Once it is true, the scores no longer matter.
  std::function<bool()> isAbandoned;
};

/// What became of the rows that one extern was given.
struct ExternTally {
  std::string name;
  /// A row has failed if it has a NaN.
  uint64_t rows = 0, failed = 0;
  /// Those of the failed rows that a command did not answer.
  uint64_t crashed = 0, timedOut = 0, unreadable = 0;
};

/// So many rows on end must fail before a run is stopped, lest one unlucky row stop it.
constexpr int64_t leastFatalRows = 16;

class ExternHandler {
public:
  /// How it likes the rows of a GPU.
  enum class Delivery { Chunks, Whole, OnDevice };

  virtual ~ExternHandler() = default;

  virtual Delivery deliveryOf(uint32_t /*number*/) const { return Delivery::Whole; }
  /// Writes all of `y`. An error ends the run.
  virtual Expected<void> evaluate(const ExternBatch &batch) = 0;
  virtual std::vector<ExternTally> tallies() const { return {}; }
  virtual void clearTallies() {}
};

/// The rows of the batch that have a NaN.
int64_t countFailedRows(const ExternInfo &info, const ExternBatch &batch);

/// `position` counts the elements of the batch's `y`.
void setScore(const ExternInfo &info, const ExternBatch &batch, int64_t position, double score);

/// What an executor returns once it is abandoned, and a handler too.
inline tl::unexpected<Error> abandoned() {
  return tl::unexpected(Error{Error::Kind::Interrupted, "the run was abandoned"});
}

} // namespace evoc

#endif
