// The rules that all entry points share: the lock, current contexts, sticky errors, the legacy
// default stream, and capture.

#include "tests/emulator/Context.h"

#include <atomic>
#include <charconv>
#include <cstdio>
#include <mutex>

namespace evoc::emulator {

static std::mutex driverMutex;
static std::atomic<int> threadsAtTheDoor = 0;

uintptr_t newHandleNumber() {
  // Above the driver's special stream handles.
  static uintptr_t last = 0x1000;
  return last += 16;
}

uint64_t settingOf(const char *variable, uint64_t usual) {
  const char *value = std::getenv(variable);
  if (!value)
    return usual;
  const std::string_view text = value;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), usual);
  if (error != std::errc() || end != text.data() + text.size())
    fail(CUDA_ERROR_INVALID_VALUE, variable, " is not a whole number");
  return usual;
}

Context::Context(uint64_t seed) : random(seed) {
  memory.reserve(settingOf("EVOC_EMULATOR_TAKEN_MIB") << 20, "other processes");
  legacyStream.queue = scheduler.addQueue();
  machine.whilePolling = [this] { pause(); };
}

void Context::pause() {
  isPaused = true;
  driverMutex.unlock();
  while (threadsAtTheDoor > 0)
    std::this_thread::yield();
  driverMutex.lock();
  isPaused = false;
}

Stream &Context::stream(CUstream handle) {
  return !handle || handle == CU_STREAM_LEGACY ? legacyStream : streams.get(handle);
}

Clock Context::startOfNewWork(Stream &stream) {
  if (stream.blocking)
    stream.clock.join(legacyStream.clock);
  if (&stream != &legacyStream)
    return stream.clock;
  for (auto &[handle, other] : streams.objects) {
    if (!other.blocking)
      continue;
    forbidCapture(other, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    stream.clock.join(other.clock);
  }
  return stream.clock;
}

void Context::submit(CUstream handle, Work work) {
  lastSubmitter = std::this_thread::get_id();
  Stream &target = stream(handle);
  if (!target.capture) {
    target.clock = scheduler.enqueue(target.queue, startOfNewWork(target), std::move(work));
    return;
  }
  if (target.capture->invalidated)
    fail(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier error spoiled the capture");
  std::vector<Graph::Node> &nodes = target.capture->graph.nodes;
  nodes.push_back({std::move(work), target.lastNodes});
  target.lastNodes = {nodes.size() - 1};
}

void Context::waitFor(const Clock &wanted) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): other threads may change it.
  const Clock point = wanted;
  // Another thread is in the middle of a kernel, and there is only one machine.
  while (isPaused && !scheduler.hasReached(point)) {
    driverMutex.unlock();
    std::this_thread::yield();
    driverMutex.lock();
  }
  try {
    scheduler.waitFor(point);
  } catch (const Fault &fault) {
    stickyError = fault.code;
    throw;
  }
}

void Context::waitForStream(CUstream handle) {
  Stream &target = stream(handle);
  forbidCapture(target, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  waitFor(&target == &legacyStream ? startOfNewWork(target) : target.clock);
}

void Context::forbidCapture(const Position &position, CUresult code) {
  if (!position.capture)
    return;
  position.capture->invalidated = true;
  fail(code, "not allowed on, or in order with, work that is being captured");
}

void Context::forbidDuringAnyCapture() {
  for (auto &[handle, each] : streams.objects) {
    const Capture *capture = each.capture.get();
    if (capture && capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        (capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL ||
         capture->thread == std::this_thread::get_id()))
      forbidCapture(each, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
}

Device &Device::get() {
  // Never destroyed: a client's own static destructors may still call the driver.
  static auto *device = new Device;
  return *device;
}

CUresult enterDriver(const std::function<void(Device &)> &body, Caller caller) {
  ++threadsAtTheDoor;
  std::scoped_lock lock(driverMutex);
  --threadsAtTheDoor;
  try {
    body(Device::get());
    return CUDA_SUCCESS;
  } catch (const Fault &fault) {
    std::string_view name = caller.function_name();
    name = name.substr(0, name.find('('));
    name.remove_prefix(name.rfind(' ') + 1);
    if (!fault.cause.empty())
      std::fputs(
          concat("evoc PTX emulator: ", name.substr(0, name.find("_v")), ": ", fault.cause, "\n")
              .c_str(),
          stderr);
    return fault.code;
  }
}

CUresult withDevice(const std::function<void(Device &)> &body, Caller caller) {
  return enterDriver(
      [&](Device &device) {
        if (device.owner != getpid())
          fail(CUDA_ERROR_NOT_INITIALIZED, "this process has not called cuInit");
        body(device);
      },
      caller);
}

CUresult withContext(const std::function<void(Context &)> &body, Caller caller) {
  return withDevice(
      [&](Device &device) {
        if (Device::contextDepth == 0)
          fail(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
        if (!device.primary)
          fail(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the current context has been released");
        if (device.primary->stickyError != CUDA_SUCCESS)
          fail(device.primary->stickyError);
        body(*device.primary);
      },
      caller);
}

} // namespace evoc::emulator
