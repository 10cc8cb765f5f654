// Device and pinned memory: allocations, their bounds, and which of their bytes have been written.

#ifndef EVOC_TESTS_EMULATOR_MEMORY_H
#define EVOC_TESTS_EMULATOR_MEMORY_H

#include "tests/emulator/Races.h"

#include <cstdlib>
#include <map>
#include <memory>

namespace evoc::emulator {

/// An allocation or a variable.
struct Region {
  /// With several `copies`, each thread has its own.
  Region(std::string name, Space space, uint64_t base, uint64_t sizeBytes, uint64_t copies = 1);

  /// The offset of a range that must lie inside.
  uint64_t offsetOf(uint64_t address, uint64_t bytes) const {
    uint64_t offset = address - base;
    if (offset > sizeBytes || bytes > sizeBytes - offset)
      failOutOfBounds(offset, bytes);
    return offset;
  }
  void markWritten(bool isWritten);

  struct Free {
    void operator()(uint8_t *bytes) const { std::free(bytes); }
  };
  std::string name;
  Space space;
  uint64_t base, sizeBytes, copies;
  bool readOnly = false;
  std::unique_ptr<uint8_t, Free> data;
  std::unique_ptr<uint8_t, Free> written; ///< 0xff for each byte that holds a defined value.
  History history;

private:
  [[noreturn]] void failOutOfBounds(uint64_t offset, uint64_t bytes) const;
};

class Memory {
public:
  static constexpr uint64_t totalBytes = uint64_t{8} << 30;

  /// Addresses are never reused, so a stale pointer always shows.
  Region &allocate(uint64_t sizeBytes, uint64_t alignBytes, Space space, std::string name);
  void free(uint64_t address);
  void *allocatePinned(uint64_t sizeBytes);
  void freePinned(void *pointer);
  uint64_t freeBytes() const { return totalBytes - usedBytes; }
  /// Takes memory that belongs to no allocation, for good.
  void reserve(uint64_t sizeBytes, const std::string &purpose);

  /// The device or pinned allocation that an address belongs to. Fails if there is none.
  Region &find(uint64_t address) {
    uint64_t slot = (address - deviceBase) >> slotShift;
    return slot < slots.size() && slots[slot] ? *slots[slot] : findElsewhere(address);
  }
  Region *findPinned(uint64_t address);

  RaceDetector races;

private:
  static constexpr uint64_t deviceBase = uint64_t{1} << 52;
  static constexpr unsigned slotShift = 34;
  Region &findElsewhere(uint64_t address);

  std::vector<std::unique_ptr<Region>> slots;
  std::map<uint64_t, Region> pinned;
  uint64_t usedBytes = 0;
};

} // namespace evoc::emulator

#endif
