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

struct CudaOptions {
  /// As cuda::parseSchedule takes it. Unless it is empty, nothing is measured.
  std::string schedule;
  /// Whether a long run may try other schedules. It should have the GPU to itself.
  bool measures = true;
  bool usesCache = true;
};

Expected<std::unique_ptr<Executor>> createCudaExecutor(std::shared_ptr<const Plan> plan,
                                                       const CudaOptions &options = {});

/// Up to `wanted` executors whose runs share launches, a block to each. Each is for a thread of its
/// own, takes no instruments, and must be destroyed once that thread has no more runs. To abandon
/// one abandons all. There are none if the plan does not fit a block, or `wanted` are too few to
/// make up for that, or the schedule says otherwise.
Expected<std::vector<std::unique_ptr<Executor>>>
createCudaFleet(const std::shared_ptr<const Plan> &plan, size_t wanted,
                const std::string &schedule);

} // namespace evoc

#endif
