// Pages taken straight from the operating system, for the arena and for generated code.
#ifndef EVOC_RUNTIME_CPU_MAPPEDMEMORY_H
#define EVOC_RUNTIME_CPU_MAPPEDMEMORY_H

#include "runtime/support/Error.h"

#include <cstdint>
#include <memory>
#include <span>

namespace evoc {

struct Unmap {
  size_t bytes;
  void operator()(std::byte *pages) const;
};
using MappedMemory = std::unique_ptr<std::byte, Unmap>;

/// Zeroed and page-aligned; on huge pages where it is large enough and the system has them.
Expected<MappedMemory> mapData(uint64_t bytes);

/// `bytes` that can be used, above a guard that faults.
Expected<MappedMemory> mapStack(uint64_t bytes);

/// A copy of `image` that can be run and no longer written.
Expected<MappedMemory> mapCode(std::span<const std::byte> image);

} // namespace evoc

#endif
