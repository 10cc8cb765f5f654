// Sets Control::abandon on the GPU while a kernel runs, and remembers it on the host.
#ifndef EVOC_RUNTIME_CUDA_ABANDONSIGNAL_H
#define EVOC_RUNTIME_CUDA_ABANDONSIGNAL_H

#include "runtime/cuda/Device.h"

#include <atomic>
#include <mutex>

namespace evoc::cuda {

class AbandonSignal {
public:
  Expected<void> create(Device &gpu, CUdeviceptr abandonAddress);

  /// From any thread, and outside `withContext`.
  void raise();
  /// If this is false, no kernel that has ended saw the word set.
  bool isRaised() const { return raised; }

  /// Forgets a `raise`. `clearWord` must have set the word to 0 by the time it returns.
  template <class Work> Expected<void> lower(Work &&clearWord) {
    std::scoped_lock lock(mutex);
    raised = false;
    return clearWord();
  }

private:
  const Device *device = nullptr;
  /// Its own, since the stream that copies tracks waits for the very kernel that must be ended.
  CUstream stream = nullptr;
  CUdeviceptr word = 0;
  std::byte *pinnedOne = nullptr;
  std::mutex mutex;
  std::atomic<bool> raised = false;
};

} // namespace evoc::cuda

#endif
