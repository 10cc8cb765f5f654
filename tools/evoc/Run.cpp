// evoc run and evoc compile.
#include "runtime/cuda/Schedule.h"
#include "runtime/formats/Bundle.h"
#include "runtime/support/Files.h"
#include "runtime/support/Levels.h"
#include "runtime/support/OutputLocks.h"
#include "tools/evoc/Loading.h"

#include <chrono>

namespace evoc {

int runCommand(const CommandOptions &options) {
  const int status = runAndReport(options.run, [&](RunFlags &run, const Settings *stored) {
    const auto began = std::chrono::steady_clock::now();
    CommandOptions settled = options;
    settled.run = run;
    Expected<Runnable> runnable = makeRunnable(settled, stored);
    run = settled.run;
    if (runnable)
      runnable->preparation.compileSeconds = secondsSince(began);
    return runnable;
  });
  if (options.findsNan && status == exitSuccess)
    reportPrinted(
        "note: no NaN that the run has computed reaches a score, a state, a track or the library");
  return status;
}

static Expected<void> compileToBundle(const CommandOptions &options) {
  // Levels and not this machine's processor, so that a bundle is the same wherever it is made.
  std::vector<std::string> names(cpuLevels.begin(), cpuLevels.end());
  if (!options.run.cpu.empty())
    names = {options.run.cpu};
  if (options.run.target == "cuda")
    names.clear();
  const bool isForGpu = options.run.target != "cpu";
  Targets targets{.cuda = isForGpu,
                  .lowering = loweringOf(options, isForGpu),
                  .hasAllVariants = cuda::needsAllVariants(options.run.cudaSchedule)};
  for (const std::string &name : names) {
    Expected<codegen::Processor> processor = codegen::findProcessor(name);
    EVOC_TRY(processor);
    targets.processors.push_back(*processor);
  }
  Expected<std::shared_ptr<const Graph>> graph = loadProgram(options);
  EVOC_TRY(graph);
  EVOC_TRY(checkDistinctFiles({options.path}, {options.bundlePath}, (*graph)->info.readPaths));
  EVOC_TRY(checkReplaceable(options.bundlePath));
  const Expected<OutputLocks> lock = OutputLocks::take({options.bundlePath});
  EVOC_TRY(lock);
  Expected<CachedPlan> compiled = compileFor(*graph, targets, options);
  EVOC_TRY(compiled);
  // From the bundle's folder too, since it may be run from anywhere.
  Plan &plan = *compiled->plan;
  std::vector<std::string> &paths = plan.program.readPaths;
  paths.push_back(plan.program.sourcePath);
  for (size_t i = 0, count = paths.size(); i < count; ++i) {
    std::error_code ignored;
    const std::string path =
        std::filesystem::relative(paths[i], folderOf(options.bundlePath), ignored);
    if (std::filesystem::path(paths[i]).is_relative() && path != paths[i])
      paths.push_back(path);
  }
  return writeBundle(plan, options.bundlePath);
}

int compileCommand(const CommandOptions &options) {
  Expected<void> written = compileToBundle(options);
  return written ? exitSuccess : reportError(written.error());
}

} // namespace evoc
