// Allocation and look-up of device and pinned memory.

#include "tests/emulator/Memory.h"

#include "tests/emulator/Fault.h"

#include <cstring>

namespace evoc::emulator {

Region::Region(std::string name, Space space, uint64_t base, uint64_t sizeBytes, uint64_t copies)
    : name(std::move(name)), space(space), base(base), sizeBytes(sizeBytes), copies(copies),
      data(static_cast<uint8_t *>(std::calloc(sizeBytes * copies + 1, 1))),
      written(static_cast<uint8_t *>(std::calloc(sizeBytes * copies + 1, 1))), history(sizeBytes) {
  if (!data || !written)
    fail(CUDA_ERROR_OUT_OF_MEMORY, "the host has no room for ", sizeBytes * copies, " bytes");
}

void Region::markWritten(bool isWritten) {
  std::memset(written.get(), isWritten ? 0xff : 0, sizeBytes * copies);
}

void Region::failOutOfBounds(uint64_t offset, uint64_t bytes) const {
  fail(CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds: ", bytes, " bytes at offset ",
       static_cast<int64_t>(offset), " of ", name, ", which has ", sizeBytes, " bytes");
}

void Memory::reserve(uint64_t sizeBytes, const std::string &purpose) {
  if (sizeBytes > freeBytes())
    fail(CUDA_ERROR_OUT_OF_MEMORY, sizeBytes, " bytes for ", purpose, ", ", freeBytes(), " free");
  usedBytes += sizeBytes;
}

Region &Memory::allocate(uint64_t sizeBytes, uint64_t alignBytes, Space space, std::string name) {
  if (sizeBytes > freeBytes())
    fail(CUDA_ERROR_OUT_OF_MEMORY, sizeBytes, " bytes asked for, ", freeBytes(), " free");
  // An odd multiple of the alignment, with room in front so that an underrun names this region.
  uint64_t base = deviceBase + (slots.size() << slotShift) + (uint64_t{1} << 32) + alignBytes;
  if (name.empty())
    name = concat("allocation ", slots.size());
  slots.push_back(std::make_unique<Region>(std::move(name), space, base, sizeBytes));
  usedBytes += sizeBytes;
  return *slots.back();
}

void Memory::free(uint64_t address) {
  uint64_t slot = (address - deviceBase) >> slotShift;
  if (slot >= slots.size() || !slots[slot] || slots[slot]->base != address)
    fail(CUDA_ERROR_INVALID_VALUE, hex(address), " is not the start of a live allocation");
  usedBytes -= slots[slot]->sizeBytes;
  slots[slot].reset();
}

void *Memory::allocatePinned(uint64_t sizeBytes) {
  if (sizeBytes > totalBytes)
    fail(CUDA_ERROR_OUT_OF_MEMORY, "cannot pin ", sizeBytes, " bytes");
  Region region("pinned host memory", Space::Global, 0, sizeBytes);
  void *pointer = region.data.get();
  // The host's own writes cannot be seen, so all counts as written. It need not be zero.
  std::memset(pointer, 0xcd, sizeBytes);
  region.markWritten(true);
  uint64_t base = region.base = reinterpret_cast<uint64_t>(pointer);
  pinned.emplace(base, std::move(region));
  return pointer;
}

void Memory::freePinned(void *pointer) {
  if (!pinned.erase(reinterpret_cast<uint64_t>(pointer)))
    fail(CUDA_ERROR_INVALID_VALUE, "the pointer is not the start of live pinned memory");
}

Region *Memory::findPinned(uint64_t address) {
  auto after = pinned.upper_bound(address);
  if (after == pinned.begin())
    return nullptr;
  Region &region = std::prev(after)->second;
  return address - region.base < region.sizeBytes ? &region : nullptr;
}

Region &Memory::findElsewhere(uint64_t address) {
  if (Region *region = findPinned(address))
    return *region;
  if ((address - deviceBase) >> slotShift < slots.size())
    fail(CUDA_ERROR_ILLEGAL_ADDRESS, "address ", hex(address), " is in freed memory");
  fail(CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds: address ", hex(address), " is in no allocation");
}

} // namespace evoc::emulator
