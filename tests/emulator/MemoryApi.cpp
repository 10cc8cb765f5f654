// Entry points that allocate, copy and fill memory. Each returns as early as the driver's rules on
// synchronisation let it.

#include "tests/emulator/Context.h"

#include <cstring>

using namespace evoc::emulator;

namespace {

constexpr uint64_t allocationAlignBytes = 256;

/// One end of a copy. Pageable host memory has no flags.
struct Bytes {
  uint8_t *data, *written;
};

/// The address is looked up again when the work runs, since a graph can outlive an allocation.
Bytes use(Memory &memory, uint64_t address, size_t bytes, Use how) {
  Region &region = memory.find(address);
  uint64_t offset = region.offsetOf(address, bytes);
  memory.races.touch(region.history, offset, bytes, how, {}, false);
  return {region.data.get() + offset, region.written.get() + offset};
}

void checkRange(Memory &memory, uint64_t address, size_t bytes) {
  try {
    memory.find(address).offsetOf(address, bytes);
  } catch (const Fault &fault) {
    fail(CUDA_ERROR_INVALID_VALUE, fault.cause);
  }
}

/// Also checks the range, if it is pinned.
bool isPinned(Memory &memory, const void *host, size_t bytes) {
  requireValue(host, "the host pointer is null");
  auto address = reinterpret_cast<uint64_t>(host);
  if (!memory.findPinned(address))
    return false;
  checkRange(memory, address, bytes);
  return true;
}

void copyToDevice(Context &context, CUdeviceptr to, const void *from, size_t bytes,
                  CUstream stream) {
  if (!bytes)
    return;
  Memory &memory = context.memory;
  checkRange(memory, to, bytes);
  bool pinned = isPinned(memory, from, bytes);
  // Pageable memory is staged before the call returns, except by a graph, which keeps the pointer.
  std::string staged;
  if (!pinned && !context.stream(stream).capture)
    staged.assign(static_cast<const char *>(from), bytes);
  auto copy = [=, &memory, staged = std::move(staged)] {
    if (pinned)
      use(memory, reinterpret_cast<uint64_t>(from), bytes, Use::Read);
    Bytes target = use(memory, to, bytes, Use::Write);
    std::memcpy(target.data, staged.empty() ? from : staged.data(), bytes);
    std::memset(target.written, 0xff, bytes);
  };
  context.submit(stream, {"a copy to the device", std::move(copy)});
}

/// Where a host has no managed memory, it can only signal a running kernel by one aligned word from
/// pinned memory, on an idle stream. That arrives at once and races with nothing, if no streams
/// share a queue.
bool trySignal(Context &context, CUdeviceptr to, const void *from, size_t bytes, CUstream handle) {
  if (sharesManagedMemory() ||
      context.streams.objects.size() > settingOf("CUDA_DEVICE_MAX_CONNECTIONS", 8))
    return false;
  const Stream &stream = context.stream(handle);
  const bool mayBeRunning = context.lastSubmitter != std::this_thread::get_id() ||
                            !context.scheduler.hasReached(context.scheduler.endOfAllWork());
  if (!mayBeRunning || bytes != 4 || to % 4 != 0 || stream.blocking || stream.capture ||
      !context.scheduler.hasReached(stream.clock) || !isPinned(context.memory, from, bytes))
    return false;
  checkRange(context.memory, to, bytes);
  Region &region = context.memory.find(to);
  std::memcpy(region.data.get() + region.offsetOf(to, bytes), from, bytes);
  std::memset(region.written.get() + region.offsetOf(to, bytes), 0xff, bytes);
  return true;
}

void copyToHost(Context &context, void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  if (!bytes)
    return;
  Memory &memory = context.memory;
  checkRange(memory, from, bytes);
  auto copy = [=, &memory, pinned = isPinned(memory, to, bytes)] {
    Bytes source = use(memory, from, bytes, Use::Read);
    if (const auto *gap = static_cast<const uint8_t *>(std::memchr(source.written, 0, bytes))) {
      const Region &region = memory.find(from);
      fail(undefinedBehaviour, "a read of unwritten memory at offset ", gap - region.written.get(),
           " of ", region.name);
    }
    if (pinned)
      use(memory, reinterpret_cast<uint64_t>(to), bytes, Use::Write);
    std::memcpy(to, source.data, bytes);
  };
  context.submit(stream, {"a copy to the host", copy});
}

void copyOnDevice(Context &context, CUdeviceptr to, CUdeviceptr from, size_t bytes,
                  CUstream stream) {
  if (!bytes)
    return;
  Memory &memory = context.memory;
  checkRange(memory, to, bytes);
  checkRange(memory, from, bytes);
  requireValue(to + bytes <= from || from + bytes <= to, "the source and the target overlap");
  auto copy = [=, &memory] {
    Bytes source = use(memory, from, bytes, Use::Read), target = use(memory, to, bytes, Use::Write);
    std::memcpy(target.data, source.data, bytes);
    std::memcpy(target.written, source.written, bytes);
  };
  context.submit(stream, {"a copy on the device", copy});
}

template <class T>
CUresult fill(CUdeviceptr to, T value, size_t count, CUstream stream,
              Caller caller = Caller::current()) {
  auto submit = [&](Context &context) {
    if (!count)
      return;
    requireValue(to % sizeof(T) == 0, "the address is misaligned for the element");
    requireValue(count <= Memory::totalBytes, "the count exceeds the device's memory");
    checkRange(context.memory, to, count * sizeof(T));
    auto run = [=, &memory = context.memory] {
      Bytes target = use(memory, to, count * sizeof(T), Use::Write);
      for (size_t i = 0; i < count; ++i)
        std::memcpy(target.data + i * sizeof(T), &value, sizeof(T));
      std::memset(target.written, 0xff, count * sizeof(T));
    };
    context.submit(stream, {"a memset", run});
  };
  return withContext(submit, caller);
}

} // namespace

CUresult cuMemGetInfo(size_t *freeBytes, size_t *totalBytes) {
  return withContext([&](Context &context) {
    output(freeBytes) = context.memory.freeBytes();
    output(totalBytes) = Memory::totalBytes;
  });
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  return withContext([&](Context &context) {
    requireValue(address && bytes, "the size is 0, or the pointer null");
    context.forbidDuringAnyCapture();
    *address = context.memory.allocate(bytes, allocationAlignBytes, Space::Global, "").base;
    context.allocations.insert(*address);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
  return withContext([&](Context &context) {
    requireValue(address && bytes && flags == CU_MEM_ATTACH_GLOBAL, "an argument is invalid");
    requireValue(sharesManagedMemory(), "managed memory without concurrent access is not emulated");
    context.forbidDuringAnyCapture();
    *address = reinterpret_cast<CUdeviceptr>(context.memory.allocatePinned(bytes));
    context.managed.insert(*address);
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return withContext([&](Context &context) {
    if (!address)
      return;
    context.forbidDuringAnyCapture();
    const bool isManaged = context.managed.erase(address);
    requireValue(isManaged || context.allocations.erase(address),
                 "not the start of a live allocation");
    context.waitForAll();
    if (isManaged)
      context.memory.freePinned(std::bit_cast<void *>(address));
    else
      context.memory.free(address);
  });
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags) {
  return withContext([&](Context &context) {
    requireValue(flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED, "unknown flags");
    context.forbidDuringAnyCapture();
    output(pointer) = bytes ? context.memory.allocatePinned(bytes) : nullptr;
  });
}

CUresult cuMemAllocHost(void **pointer, size_t bytes) { return cuMemHostAlloc(pointer, bytes, 0); }

CUresult cuMemFreeHost(void *pointer) {
  return withContext([&](Context &context) {
    if (!pointer)
      return;
    context.forbidDuringAnyCapture();
    context.waitForAll();
    context.memory.freePinned(pointer);
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *pointer, unsigned flags) {
  return withContext([&](Context &context) {
    requireValue(flags == 0, "the flags must be 0");
    requireValue(isPinned(context.memory, pointer, 1), "the memory is not pinned");
    output(address) = reinterpret_cast<CUdeviceptr>(pointer);
  });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  return withContext([&](Context &context) {
    // From pageable memory the call may return once the bytes are staged, before they arrive.
    context.waitForStream(nullptr);
    copyToDevice(context, to, from, bytes, nullptr);
    if (bytes && isPinned(context.memory, from, bytes))
      context.waitForStream(nullptr);
  });
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  return withContext([&](Context &context) {
    copyToHost(context, to, from, bytes, nullptr);
    context.waitForStream(nullptr);
  });
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return withContext([&](Context &context) { copyOnDevice(context, to, from, bytes, nullptr); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  return withContext([&](Context &context) {
    if (!trySignal(context, to, from, bytes, stream))
      copyToDevice(context, to, from, bytes, stream);
  });
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return withContext([&](Context &context) { copyToHost(context, to, from, bytes, stream); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return withContext([&](Context &context) { copyOnDevice(context, to, from, bytes, stream); });
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return fill(to, value, count, nullptr);
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
  return fill(to, value, count, nullptr);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return fill(to, value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return fill(to, value, count, stream);
}
