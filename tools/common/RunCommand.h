// What `evoc run` and `evo-run` share: all but where the program comes from.
#ifndef EVOC_TOOLS_COMMON_RUNCOMMAND_H
#define EVOC_TOOLS_COMMON_RUNCOMMAND_H

#include "runtime/plan/Plan.h"
#include "tools/common/RunFlags.h"

namespace evoc {

class CodeSampler;
struct LineMap;

/// What came before a run.
struct Preparation {
  /// 0 for a bundle.
  double compileSeconds = 0;
  bool wasInCache = false;
  std::optional<Checkpoint> resumed;
  /// For a profile by line, or both null.
  std::shared_ptr<const LineMap> lines;
  std::shared_ptr<const CodeSampler> sampler;
};

struct Runnable {
  std::unique_ptr<Executor> executor;
  /// Null for the reference.
  std::shared_ptr<const Plan> plan;
  Preparation preparation;
  /// As in RunRequest. A bundle has none.
  std::function<Expected<std::unique_ptr<Executor>>(uint32_t check)> makeWitness;
};

/// What to print of runs that took place, and the exit status.
struct Conclusion {
  std::string report;
  int status = exitSuccess;
};

/// `stored`, which may be null, fills in the options that the command line left out.
using Loader = std::function<Expected<Runnable>(RunFlags &options, const Settings *stored)>;

/// Does the work as one of the ranks, if a launcher has started several, and reports its outcome.
/// `work` sets its flag if standard output is taken.
int workAndReport(RunFlags &options,
                  const std::function<Expected<Conclusion>(bool &printsAFile)> &work);

/// Loads, runs, writes the outputs, prints the summary or the error, and returns the exit status.
/// Meanwhile SIGINT and SIGTERM end the run in good order.
int runAndReport(RunFlags options, const Loader &load);

} // namespace evoc

#endif
