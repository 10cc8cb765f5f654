// Copies one word to the GPU, past the work that is queued there.
#include "runtime/cuda/AbandonSignal.h"

#include <cstring>

namespace evoc::cuda {

Expected<void> AbandonSignal::create(Device &gpu, CUdeviceptr abandonAddress) {
  device = &gpu;
  word = abandonAddress;
  constexpr uint32_t one = 1;
  EVOC_TRY(gpu.allocatePinned(pinnedOne, sizeof one));
  std::memcpy(pinnedOne, &one, sizeof one);
  return gpu.createStream(stream);
}

void AbandonSignal::raise() {
  std::scoped_lock lock(mutex);
  raised = true;
  // A copy, because a fill may be a kernel, for which an endless one leaves no room. A failure is
  // dropped: the thread that drives the run meets it too.
  (void)device->withContext([&]() -> Expected<void> {
    EVOC_TRY(device->driver().copyToDeviceAsync(word, pinnedOne, sizeof(uint32_t), stream));
    return device->driver().streamSynchronize(stream);
  });
}

} // namespace evoc::cuda
