// The interpreter as a target, beside the CPU and CUDA.
#ifndef EVOC_COMPILER_REFERENCE_REFERENCEEXECUTOR_H
#define EVOC_COMPILER_REFERENCE_REFERENCEEXECUTOR_H

#include "compiler/reference/NanFinder.h"
#include "runtime/executor/Executor.h"

namespace evoc::reference {

/// Refuses a program whose tensors, which it keeps all at once, would not fit in memory. With a
/// sink for a NanFinder's warning, the first NaN that it finds is an error of the run.
Expected<std::unique_ptr<Executor>> createExecutor(std::shared_ptr<const Graph> graph,
                                                   NanFinder::WarningSink onNan = {});

/// What the loop carries: the states, and the count of evaluations if it keeps one.
std::vector<Array> statesOf(const Snapshot &snapshot, evo::LoopOp loop);

} // namespace evoc::reference

#endif
