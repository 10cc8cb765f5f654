// Sets Control::abandon on the GPU while a kernel runs, and remembers it on the host.
#ifndef EVOC_RUNTIME_CUDA_ABANDONSIGNAL_H
#define EVOC_RUNTIME_CUDA_ABANDONSIGNAL_H

#include "runtime/cuda/Device.h"

#include <atomic>
#include <mutex>

namespace evoc::cuda {

class AbandonSignal {
public:
  /// Allocates the Control record, in memory that the signal can reach. `isPolled` says whether
  /// the program has loops, without which no kernel reads the word.
  Expected<void> create(Device &gpu, CUdeviceptr &control, bool isPolled);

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
  CUdeviceptr word = 0;
  /// Whether the host can store to the word itself. If not, it copies there on a stream that has
  /// no other work.
  bool isManaged = false;
  CUstream stream = nullptr;
  std::byte *pinnedOne = nullptr;
  std::mutex mutex;
  std::atomic<bool> raised = false;
};

} // namespace evoc::cuda

#endif
