// Keeps compiled plans on disk, so that a second run skips the passes and LLVM.
#ifndef EVOC_COMPILER_PLANCACHE_H
#define EVOC_COMPILER_PLANCACHE_H

#include "compiler/Pipeline.h"

namespace evoc {

struct CachedPlan {
  std::shared_ptr<Plan> plan;
  bool wasInCache = false;
};

/// As `compile`. The key is the graph itself, so it covers whatever the front end read; and the
/// level, the targets and this very build of evoc and LLVM. A cache that is unusable, damaged or
/// full is never an error.
Expected<CachedPlan> compileWithCache(const std::shared_ptr<const Graph> &graph,
                                      int optimizationLevel, const Targets &targets);

} // namespace evoc

#endif
