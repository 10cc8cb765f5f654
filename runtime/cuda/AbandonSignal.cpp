// CUDA does not promise that a copy runs beside a kernel. It does promise that a kernel's volatile
// load sees the host's store to managed memory, on a GPU with concurrent managed access.
#include "runtime/cuda/AbandonSignal.h"

#include "runtime/plan/Plan.h"

#include <bit>
#include <cstring>

namespace evoc::cuda {

Expected<void> AbandonSignal::create(Device &gpu, CUdeviceptr &control, bool isPolled) {
  device = &gpu;
  Expected<int> sharesMemory = gpu.attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
  EVOC_TRY(sharesMemory);
  isManaged = isPolled && *sharesMemory;
  EVOC_TRY(isManaged ? gpu.allocateManaged(control, sizeof(Control))
                     : gpu.allocate(control, sizeof(Control), "the run's counters"));
  word = control + offsetof(Control, abandon);
  if (isManaged || !isPolled)
    return {};
  constexpr uint32_t one = 1;
  EVOC_TRY(gpu.allocatePinned(pinnedOne, sizeof one));
  std::memcpy(pinnedOne, &one, sizeof one);
  return gpu.createStream(stream);
}

void AbandonSignal::raise() {
  std::scoped_lock lock(mutex);
  raised = true;
  if (isManaged)
    std::atomic_ref(*std::bit_cast<uint32_t *>(word)).store(1);
  if (!stream)
    return;
  // A copy, because a fill may be a kernel, for which an endless one leaves no room. A failure is
  // dropped: the thread that drives the run meets it too.
  (void)device->withContext([&]() -> Expected<void> {
    EVOC_TRY(device->driver().copyToDeviceAsync(word, pinnedOne, sizeof(uint32_t), stream));
    return device->driver().streamSynchronize(stream);
  });
}

} // namespace evoc::cuda
