// The copies and events that empty the track ring.
#include "runtime/cuda/TrackRing.h"

#include <cstring>

namespace evoc::cuda {

Expected<void> TrackRing::create(Device &device, CUstream work, uint64_t bytesPerSlot,
                                 uint32_t slots) {
  driver = &device.driver();
  workStream = work;
  slotBytes = bytesPerSlot;
  slotCount = slots;

  EVOC_TRY(device.createStream(copyStream));
  const uint64_t halfBytes = offsetOf(slotCount);
  for (Half &half : halves) {
    EVOC_TRY(device.allocate(half.onDevice, halfBytes, "the tracked values"));
    EVOC_TRY(device.allocatePinned(half.onHost, halfBytes));
    EVOC_TRY(device.createEvent(half.written));
    EVOC_TRY(device.createEvent(half.copied));
    // The gaps between tracks, and the slots after a halt, are copied though nothing writes them.
    EVOC_TRY(driver->fillWordsAsync(half.onDevice, 0, halfBytes / sizeof(uint32_t), workStream));
  }
  return {};
}

Expected<void> TrackRing::clear(uint32_t half, uint32_t slots) const {
  return driver->fillWordsAsync(slotAddress(half, 0), 0, slots * slotBytes / sizeof(uint32_t),
                                workStream);
}

Expected<void> TrackRing::send(uint32_t half, uint32_t slots, CUdeviceptr control) const {
  const Half &sent = halves[half];
  EVOC_TRY(driver->copyOnDeviceAsync(sent.onDevice, control, sizeof(Control), workStream));
  EVOC_TRY(driver->eventRecord(sent.written, workStream));
  EVOC_TRY(driver->streamWaitEvent(copyStream, sent.written, CU_EVENT_WAIT_DEFAULT));
  EVOC_TRY(driver->copyToHostAsync(sent.onHost, sent.onDevice, offsetOf(slots), copyStream));
  return driver->eventRecord(sent.copied, copyStream);
}

Expected<void> TrackRing::receive(uint32_t half) const {
  return driver->eventSynchronize(halves[half].copied);
}

Control TrackRing::receivedControl(uint32_t half) const {
  Control control;
  std::memcpy(&control, halves[half].onHost, sizeof control);
  return control;
}

} // namespace evoc::cuda
