// The interpreter as a target, beside the CPU and CUDA.
#ifndef EVOC_COMPILER_REFERENCE_REFERENCEEXECUTOR_H
#define EVOC_COMPILER_REFERENCE_REFERENCEEXECUTOR_H

#include "compiler/Graph.h"
#include "compiler/reference/Array.h"
#include "runtime/executor/Executor.h"

namespace evoc::reference {

/// Refuses a program whose tensors, which it keeps all at once, would not fit in memory.
Expected<std::unique_ptr<Executor>> createExecutor(std::shared_ptr<const Graph> graph);

/// What the loop carries: the states, and the count of evaluations if it keeps one.
std::vector<Array> statesOf(const Snapshot &snapshot, evo::LoopOp loop);

} // namespace evoc::reference

#endif
