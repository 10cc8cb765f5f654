// What a batch prints and writes: a row for each run.
#ifndef EVOC_TOOLS_COMMON_BATCHTABLE_H
#define EVOC_TOOLS_COMMON_BATCHTABLE_H

#include "tools/common/RunCommand.h"
#include "tools/common/Sweep.h"

namespace evoc {

/// One run, as text that can travel between ranks.
struct BatchRow {
  size_t run = 0;
  /// A line of --table, and an object of --json.
  std::string csv, json;
  /// For people.
  std::vector<std::string> cells;
  /// Empty unless it failed.
  std::string error;
  int status = exitSuccess;
};

/// What the runs of one rank have done since it last said.
struct BatchNews {
  std::vector<BatchRow> rows;
  /// Lines of the joint trace, each with its run.
  std::vector<std::pair<size_t, std::string>> lines;
  /// Whether a run has shown that it works; and whether all have ended.
  bool hasBegun = false, isDone = false;
};

std::string encodeNews(const BatchNews &news);
BatchNews decodeNews(const std::string &text);

class BatchTable {
public:
  /// Both must outlive it.
  BatchTable(const ProgramInfo &program, const Sweep &sweep);

  /// What each line of a run begins with.
  std::string keyOf(size_t run) const;
  BatchRow describe(size_t run, const Expected<RunResult> &result) const;

  std::string tableHeader() const;
  std::string traceHeader() const;
  /// The rows are in order.
  std::string formatReport(const std::vector<BatchRow> &rows, const Runnable &runnable,
                           const RunOptions &options, double seconds) const;

private:
  const ProgramInfo &program;
  const Sweep &sweep;
  /// The first columns; and those of the tracks, each after a comma.
  std::vector<std::string> keyNames;
  std::string trackColumns;
};

} // namespace evoc

#endif
