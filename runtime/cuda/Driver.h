// The CUDA driver's functions, found at run time so that one binary serves with and without a GPU.
#ifndef EVOC_RUNTIME_CUDA_DRIVER_H
#define EVOC_RUNTIME_CUDA_DRIVER_H

#include "runtime/support/Error.h"

#include <cuda.h>
#include <cudaTypedefs.h>

namespace evoc::cuda {

class Driver {
public:
  /// Loads and initialises the driver on the first call. It stays loaded until the process ends.
  static Expected<const Driver *> get();

  Driver(const Driver &) = delete;
  Driver &operator=(const Driver &) = delete;

  /// Such as "out of memory (CUDA_ERROR_OUT_OF_MEMORY)".
  std::string describe(CUresult result) const;
  /// Turns any result but success into a failure that names the call.
  Expected<void> check(CUresult result, const char *call) const;

  template <class Pointer> class Function;
  template <class... Args> class Function<CUresult (*)(Args...)> {
  public:
    Function(Driver &driver, const char *name, int version)
        : raw(reinterpret_cast<CUresult (*)(Args...)>(driver.find(name, version))), driver(driver),
          name(name) {}

    [[nodiscard]] Expected<void> operator()(Args... args) const { return check(raw(args...)); }
    Expected<void> check(CUresult result) const { return driver.check(result, name); }

    /// For a caller that tells results apart, or can do nothing about them.
    CUresult (*const raw)(Args...);

  private:
    const Driver &driver;
    const char *name;
  };

private:
  explicit Driver(PFN_cuGetProcAddress_v12000 getProcAddress) : getProcAddress(getProcAddress) {}
  static Expected<const Driver *> load();
  void *find(const char *name, int version);

  // These two come before the functions, whose constructors use them.
  PFN_cuGetProcAddress_v12000 getProcAddress;
  const char *missingFunction = nullptr;

public:
// A name has a different signature at each version, so one number picks both symbol and type.
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is being declared.
#define EVOC_DRIVER_FUNCTION(member, name, version)                                                \
  Function<PFN_##name##_v##version> member { *this, #name, version }
  // NOLINTEND(bugprone-macro-parentheses)

  EVOC_DRIVER_FUNCTION(init, cuInit, 2000);
  EVOC_DRIVER_FUNCTION(getVersion, cuDriverGetVersion, 2020);
  EVOC_DRIVER_FUNCTION(getErrorName, cuGetErrorName, 6000);
  EVOC_DRIVER_FUNCTION(getErrorString, cuGetErrorString, 6000);

  EVOC_DRIVER_FUNCTION(deviceGetCount, cuDeviceGetCount, 2000);
  EVOC_DRIVER_FUNCTION(deviceGet, cuDeviceGet, 2000);
  EVOC_DRIVER_FUNCTION(deviceGetName, cuDeviceGetName, 2000);
  EVOC_DRIVER_FUNCTION(deviceGetAttribute, cuDeviceGetAttribute, 2000);
  EVOC_DRIVER_FUNCTION(primaryContextRetain, cuDevicePrimaryCtxRetain, 7000);
  EVOC_DRIVER_FUNCTION(primaryContextRelease, cuDevicePrimaryCtxRelease, 11000);
  EVOC_DRIVER_FUNCTION(contextPush, cuCtxPushCurrent, 4000);
  EVOC_DRIVER_FUNCTION(contextPop, cuCtxPopCurrent, 4000);
  EVOC_DRIVER_FUNCTION(contextGetLimit, cuCtxGetLimit, 3010);

  EVOC_DRIVER_FUNCTION(moduleLoad, cuModuleLoadDataEx, 2010);
  EVOC_DRIVER_FUNCTION(moduleUnload, cuModuleUnload, 2000);
  EVOC_DRIVER_FUNCTION(moduleGetFunction, cuModuleGetFunction, 2000);
  EVOC_DRIVER_FUNCTION(functionGetAttribute, cuFuncGetAttribute, 2020);
  EVOC_DRIVER_FUNCTION(functionSetAttribute, cuFuncSetAttribute, 9000);

  EVOC_DRIVER_FUNCTION(memGetInfo, cuMemGetInfo, 3020);
  EVOC_DRIVER_FUNCTION(memAlloc, cuMemAlloc, 3020);
  EVOC_DRIVER_FUNCTION(memAllocManaged, cuMemAllocManaged, 6000);
  EVOC_DRIVER_FUNCTION(memFree, cuMemFree, 3020);
  EVOC_DRIVER_FUNCTION(memAllocHost, cuMemAllocHost, 3020);
  EVOC_DRIVER_FUNCTION(memFreeHost, cuMemFreeHost, 2000);
  EVOC_DRIVER_FUNCTION(copyToDeviceAsync, cuMemcpyHtoDAsync, 3020);
  EVOC_DRIVER_FUNCTION(copyToHostAsync, cuMemcpyDtoHAsync, 3020);
  EVOC_DRIVER_FUNCTION(copyOnDeviceAsync, cuMemcpyDtoDAsync, 3020);
  EVOC_DRIVER_FUNCTION(fillWordsAsync, cuMemsetD32Async, 3020);

  EVOC_DRIVER_FUNCTION(streamCreate, cuStreamCreate, 2000);
  EVOC_DRIVER_FUNCTION(streamDestroy, cuStreamDestroy, 4000);
  EVOC_DRIVER_FUNCTION(streamSynchronize, cuStreamSynchronize, 2000);
  EVOC_DRIVER_FUNCTION(streamWaitEvent, cuStreamWaitEvent, 3020);
  EVOC_DRIVER_FUNCTION(eventCreate, cuEventCreate, 2000);
  EVOC_DRIVER_FUNCTION(eventDestroy, cuEventDestroy, 4000);
  EVOC_DRIVER_FUNCTION(eventRecord, cuEventRecord, 2000);
  EVOC_DRIVER_FUNCTION(eventSynchronize, cuEventSynchronize, 2000);
  EVOC_DRIVER_FUNCTION(eventElapsedTime, cuEventElapsedTime, 2000);

  EVOC_DRIVER_FUNCTION(launchKernel, cuLaunchKernel, 4000);
  EVOC_DRIVER_FUNCTION(graphCreate, cuGraphCreate, 10000);
  EVOC_DRIVER_FUNCTION(graphDestroy, cuGraphDestroy, 10000);
  EVOC_DRIVER_FUNCTION(graphAddKernelNode, cuGraphAddKernelNode, 12000);
  EVOC_DRIVER_FUNCTION(graphAddNode, cuGraphAddNode, 12030);
  EVOC_DRIVER_FUNCTION(conditionCreate, cuGraphConditionalHandleCreate, 12030);
  EVOC_DRIVER_FUNCTION(graphInstantiate, cuGraphInstantiateWithFlags, 11040);
  EVOC_DRIVER_FUNCTION(graphExecDestroy, cuGraphExecDestroy, 10000);
  EVOC_DRIVER_FUNCTION(graphLaunch, cuGraphLaunch, 10000);

#undef EVOC_DRIVER_FUNCTION
};

/// A driver may say so when it starts, or by counting no devices.
tl::unexpected<Error> noDevice();

} // namespace evoc::cuda

#endif
