// The lines of the two files that the runs of a batch share: the table and the joint trace.
#ifndef EVOC_RUNTIME_BATCH_BATCHTABLE_H
#define EVOC_RUNTIME_BATCH_BATCHTABLE_H

#include "runtime/batch/Sweep.h"

namespace evoc {

class BatchTable {
public:
  /// `sweep` must outlive it.
  BatchTable(const ProgramInfo &program, const Sweep &sweep);

  /// The first columns: the run, the seed and the swept params.
  const std::vector<std::string> &keyColumns() const { return keyNames; }
  /// What each line of a run begins with.
  std::string keyOf(size_t run) const;
  std::string lineOf(size_t run, const Expected<RunResult> &result) const;

  std::string tableHeader() const;
  std::string traceHeader() const;

private:
  const Sweep &sweep;
  std::vector<std::string> keyNames;
  /// Each after a comma.
  std::string trackColumns;
};

} // namespace evoc

#endif
