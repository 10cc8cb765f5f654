// From the options of a command to a program that is ready to run.
#ifndef EVOC_TOOLS_EVOC_LOADING_H
#define EVOC_TOOLS_EVOC_LOADING_H

#include "compiler/PlanCache.h"
#include "tools/evoc/Commands.h"

namespace evoc {

/// Reads the program, and prints its warnings.
Expected<std::shared_ptr<const Graph>> loadProgram(const CommandOptions &options);

/// Without the warnings. The options fill in the rest of `source`.
Expected<std::shared_ptr<const Graph>> loadQuietly(const CommandOptions &options,
                                                   SourceOptions source = {});

/// Through the cache, unless the options skip it.
Expected<CachedPlan> compileFor(const std::shared_ptr<const Graph> &graph, const Targets &targets,
                                const CommandOptions &options);

Lowering loweringOf(const CommandOptions &options, bool isForGpu);

/// For the one target that the options choose. `stored`, which may be null, fills in the options
/// that the command line left out.
Expected<Runnable> makeRunnable(CommandOptions &options, const Settings *stored);
Expected<Runnable> makeRunnable(const std::shared_ptr<const Graph> &graph,
                                const CommandOptions &options);

} // namespace evoc

#endif
