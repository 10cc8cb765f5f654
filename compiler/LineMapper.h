// Compiles a program for a profile by source line.
#ifndef EVOC_COMPILER_LINEMAPPER_H
#define EVOC_COMPILER_LINEMAPPER_H

#include "compiler/Pipeline.h"
#include "runtime/plan/LineMap.h"

namespace evoc {

/// As `compile`, for one processor and no GPU. It also fills `lines`.
Expected<std::shared_ptr<Plan>> compileWithLines(const std::shared_ptr<const Graph> &graph,
                                                 int optimizationLevel, const Targets &targets,
                                                 LineMap &lines);

} // namespace evoc

#endif
