// Entry points for the device and its primary context.

#include "tests/emulator/Context.h"

#include <cstdio>

using namespace evoc::emulator;

namespace {

CUresult withOrdinal(CUdevice ordinal, const std::function<void(Device &)> &body,
                     Caller caller = Caller::current()) {
  return withDevice(
      [&](Device &device) {
        if (ordinal != 0)
          fail(CUDA_ERROR_INVALID_DEVICE, "there is no device ", ordinal);
        body(device);
      },
      caller);
}

void requirePrimary(Device &device, CUcontext context) {
  if (context != device.primaryHandle() || !device.primary)
    fail(CUDA_ERROR_INVALID_CONTEXT, "the context is not a retained primary context");
}

int attributeValue(CUdevice_attribute attribute) {
  static const std::map<CUdevice_attribute, unsigned> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, warpLanes},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, maxBlockThreads},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, maxBlock[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, maxBlock[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, maxBlock[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, maxGrid[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, maxGrid[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, maxGrid[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, defaultSharedLimitBytes},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, optInSharedLimitBytes},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, optInSharedLimitBytes + 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, threadsPerMultiprocessor},
      {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 65536},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, multiprocessors},
      {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, CU_COMPUTEMODE_DEFAULT}};
  if (attribute == CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)
    return sharesManagedMemory();
  auto found = values.find(attribute);
  if (found == values.end())
    fail(CUDA_ERROR_INVALID_VALUE, "device attribute ", int{attribute}, " is not emulated");
  return static_cast<int>(found->second);
}

} // namespace

CUresult cuInit(unsigned flags) {
  return enterDriver([&](Device &device) {
    requireValue(flags == 0, "the flags must be 0");
    // Like the real driver, it can be told to hide its device.
    const char *visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (visible && (visible[0] == '\0' || visible[0] == '-'))
      fail(CUDA_ERROR_NO_DEVICE);
    if (device.owner != 0 && device.owner != getpid())
      fail(CUDA_ERROR_NOT_INITIALIZED, "this process was forked after cuInit");
    device.owner = getpid();
  });
}

CUresult cuDriverGetVersion(int *version) {
  return enterDriver([&](Device &) { output(version) = driverVersion; });
}

CUresult cuDeviceGetCount(int *count) {
  return withDevice([&](Device &) { output(count) = 1; });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return withOrdinal(ordinal, [&](Device &) { output(device) = 0; });
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
  return withOrdinal(device, [&](Device &) {
    requireValue(length > 0, "there is no room for the name");
    std::snprintf(&output(name), length, "evoc PTX emulator");
  });
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  return withOrdinal(device, [&](Device &) { output(bytes) = Memory::totalBytes; });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  return withOrdinal(device, [&](Device &) { output(value) = attributeValue(attribute); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice ordinal) {
  return withOrdinal(ordinal, [&](Device &device) {
    output(context) = device.primaryHandle();
    if (!device.primary)
      device.primary = std::make_unique<Context>(settingOf("EVOC_EMULATOR_SEED"));
    ++device.retainCount;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice ordinal) {
  return withOrdinal(ordinal, [&](Device &device) {
    requirePrimary(device, device.primaryHandle());
    if (--device.retainCount == 0)
      device.primary.reset();
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return withDevice([&](Device &device) {
    requirePrimary(device, context);
    ++Device::contextDepth;
  });
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  return withDevice([&](Device &device) {
    if (Device::contextDepth == 0)
      fail(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
    --Device::contextDepth;
    if (context)
      *context = device.primaryHandle();
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return withDevice([&](Device &device) {
    if (context)
      requirePrimary(device, context);
    Device::contextDepth = std::max(Device::contextDepth, 1U) - (context ? 0 : 1);
  });
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  return withDevice([&](Device &device) {
    output(context) = Device::contextDepth == 0 ? nullptr : device.primaryHandle();
  });
}

CUresult cuCtxGetDevice(CUdevice *device) {
  return withContext([&](Context &) { output(device) = 0; });
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit) {
  return withContext([&](Context &context) {
    requireValue(limit == CU_LIMIT_STACK_SIZE, "this limit is not emulated");
    output(value) = context.stackBytes;
  });
}

CUresult cuCtxSynchronize() {
  return withContext([](Context &context) {
    for (auto &[handle, stream] : context.streams.objects)
      Context::forbidCapture(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    context.waitForAll();
  });
}
