// Takes the rows of an external call to the host and its scores back, a chunk at a time. While the
// host evaluates one chunk, the next is made and copied, and the scores of the last go back.
#ifndef EVOC_RUNTIME_CUDA_EXTERNPIPELINE_H
#define EVOC_RUNTIME_CUDA_EXTERNPIPELINE_H

#include "runtime/cuda/Launches.h"
#include "runtime/executor/ExternHandler.h"

namespace evoc::cuda {

/// Its functions belong inside Device::withContext.
class ExternPipeline {
public:
  struct Call {
    const ExternStep &step;
    const ExternInfo &info;
    /// The kernel before it, if that is still to run.
    const KernelStep *feeder;
    Frame frame;
    /// With all but the rows and their addresses.
    ExternBatch batch;
  };

  /// `work` is the stream that runs the kernels.
  Expected<void> create(Device &device, const Kernels &loaded, CUstream work);
  /// Whatever is queued on that stream afterwards sees the scores.
  Expected<void> run(Call call, ExternHandler &handler);

private:
  struct Pinned {
    std::byte *data = nullptr;
    uint64_t bytes = 0;
  };

  struct Chunk {
    int32_t firstRow, rows;
    /// Which of the two buffers on the host it passes through.
    size_t turn;
  };

  Expected<void> reserve(Pinned &memory, uint64_t bytes);
  Expected<int32_t> countRows(const Call &call);
  Expected<void> make(const Call &call, Chunk chunk);
  Expected<void> fetch(const Call &call, Chunk chunk);
  Expected<void> evaluate(Call &call, Chunk chunk, ExternHandler &handler, bool isOnDevice);

  Device *gpu = nullptr;
  const Kernels *kernels = nullptr;
  CUstream workStream = nullptr, downStream = nullptr, upStream = nullptr;
  CUevent made = nullptr, returned = nullptr;
  std::array<CUevent, 2> fetched{};
  std::array<Pinned, 2> rowsOnHost;
  Pinned scoresOnHost, countOnHost;
};

} // namespace evoc::cuda

#endif
