// Takes the CUDA executor's place in a build that had no CUDA toolkit.
#include "runtime/cuda/CudaExecutor.h"

namespace evoc {

Expected<std::string> findCudaDevice() {
  return badInput("this build cannot use a GPU: install the CUDA toolkit and build again");
}

void preferCudaDevice(int /*number*/) {}

int cudaRunsAtOnce() { return 1; }

Expected<uint64_t> freeCudaMemoryBytes() { return tl::unexpected(findCudaDevice().error()); }

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real executor keeps the plan.
Expected<std::unique_ptr<Executor>> createCudaExecutor(std::shared_ptr<const Plan> /*plan*/,
                                                       const CudaOptions & /*options*/) {
  return tl::unexpected(findCudaDevice().error());
}

Expected<std::vector<std::unique_ptr<Executor>>>
createCudaFleet(const std::shared_ptr<const Plan> & /*plan*/, size_t /*wanted*/,
                const std::string & /*schedule*/) {
  return tl::unexpected(findCudaDevice().error());
}

} // namespace evoc
