// Runs a plan on an NVIDIA GPU. The driver is loaded on first use, so nothing links against it.
#ifndef EVOC_RUNTIME_CUDA_CUDAEXECUTOR_H
#define EVOC_RUNTIME_CUDA_CUDAEXECUTOR_H

#include "runtime/executor/Executor.h"
#include "runtime/plan/Plan.h"

#include <memory>

namespace evoc {

/// From now on this process takes that GPU, modulo their number, and not the first.
void preferCudaDevice(int number);

/// The name of the GPU that a run would use, or why there is none.
Expected<std::string> findCudaDevice();

/// How many executors like the one that exists can each have the driver's queues to themselves.
/// Streams that share a queue wait for each other.
int cudaRunsAtOnce();

/// Of that GPU. It takes as long as to create an executor.
Expected<uint64_t> freeCudaMemoryBytes();

Expected<std::unique_ptr<Executor>> createCudaExecutor(std::shared_ptr<const Plan> plan);

} // namespace evoc

#endif
