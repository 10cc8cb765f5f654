// Carries tracked values and the halt word to the host without stalling the kernels.
//
// The ring has two halves. While a batch of generations writes its slots in one, a second stream
// copies the other to pinned memory. A half begins with the Control record as its batch left it:
// the live one cannot be copied, because the next batch may be writing it.
#ifndef EVOC_RUNTIME_CUDA_TRACKRING_H
#define EVOC_RUNTIME_CUDA_TRACKRING_H

#include "runtime/cuda/Device.h"
#include "runtime/plan/Plan.h"

#include <array>
#include <span>

namespace evoc::cuda {

class TrackRing {
public:
  static constexpr uint32_t halfCount = 2;

  /// `work` is the stream that runs the kernels.
  Expected<void> create(Device &device, CUstream work, uint64_t bytesPerSlot, uint32_t slots);

  uint32_t slotsPerHalf() const { return slotCount; }
  CUdeviceptr slotAddress(uint32_t half, uint32_t slot) const {
    return halves[half].onDevice + offsetOf(slot);
  }

  /// Queues the zeroing of a half's first `slots`.
  Expected<void> clear(uint32_t half, uint32_t slots) const;
  /// Queues the copy of a half's first `slots`, to follow the work queued so far. The half may be
  /// written again only after `receive`.
  Expected<void> send(uint32_t half, uint32_t slots, CUdeviceptr control) const;
  /// Waits for that copy. The functions below then read it.
  Expected<void> receive(uint32_t half) const;
  Control receivedControl(uint32_t half) const;
  std::span<const std::byte> receivedSlot(uint32_t half, uint32_t slot) const {
    return {halves[half].onHost + offsetOf(slot), slotBytes};
  }

private:
  /// Leaves the slots aligned for 16-byte accesses.
  static constexpr uint64_t headerBytes = (sizeof(Control) + 15) / 16 * 16;
  uint64_t offsetOf(uint32_t slot) const { return headerBytes + slot * slotBytes; }

  struct Half {
    CUdeviceptr onDevice = 0;
    std::byte *onHost = nullptr;
    CUevent written = nullptr, copied = nullptr;
  };

  const Driver *driver = nullptr;
  CUstream workStream = nullptr, copyStream = nullptr;
  uint64_t slotBytes = 0;
  uint32_t slotCount = 0;
  std::array<Half, halfCount> halves;
};

} // namespace evoc::cuda

#endif
