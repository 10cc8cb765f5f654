// Loads libcuda.so.1, and says in the user's words why that failed.
#include "runtime/cuda/Driver.h"

#include <dlfcn.h>

namespace evoc::cuda {

/// NVIDIA supports conditional graph nodes from CUDA 12.4 on.
constexpr int leastCudaVersion = 12040;

static tl::unexpected<Error> driverTooOld(const char *missingFunction) {
  return badInput("the NVIDIA driver is too old (it has no {}): install version 550 or later, "
                  "which supports CUDA 12.4",
                  missingFunction);
}

tl::unexpected<Error> noDevice() {
  return badInput("the NVIDIA driver found no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES");
}

Expected<const Driver *> Driver::get() {
  static const Expected<const Driver *> driver = load();
  return driver;
}

Expected<const Driver *> Driver::load() {
  // Never closed: the driver starts threads of its own.
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return badInput("no NVIDIA driver was found ({})", dlerror());

  // Only this one is found by its symbol. The plain symbols of the others are obsolete forms.
  constexpr const char *finder = "cuGetProcAddress_v2";
  void *getProcAddress = dlsym(library, finder);
  if (!getProcAddress)
    return driverTooOld(finder);

  static const Driver driver(reinterpret_cast<PFN_cuGetProcAddress_v12000>(getProcAddress));
  constexpr const char *onlyStub = "no NVIDIA driver was found (the libcuda.so.1 in the library "
                                   "path is only the CUDA toolkit's stub)";
  if (driver.missingFunction) {
    void *unused = nullptr;
    if (driver.getProcAddress("cuInit", &unused, 2000, CU_GET_PROC_ADDRESS_LEGACY_STREAM,
                              nullptr) == CUDA_ERROR_STUB_LIBRARY)
      return badInput("{}", onlyStub);
    return driverTooOld(driver.missingFunction);
  }

  if (int version = 0;
      driver.getVersion.raw(&version) == CUDA_SUCCESS && version < leastCudaVersion)
    return driverTooOld("conditional graph nodes");

  switch (CUresult result = driver.init.raw(0)) {
  case CUDA_SUCCESS:
    return &driver;
  case CUDA_ERROR_STUB_LIBRARY:
    return badInput("{}", onlyStub);
  case CUDA_ERROR_NO_DEVICE:
    return noDevice();
  default:
    return badInput("the NVIDIA driver did not start: {}", driver.describe(result));
  }
}

void *Driver::find(const char *name, int version) {
  void *address = nullptr;
  CUdriverProcAddressQueryResult status{};
  CUresult result =
      getProcAddress(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &status);
  // A function that the driver lacks gives success and a null address.
  if ((result != CUDA_SUCCESS || !address) && !missingFunction)
    missingFunction = name;
  return address;
}

std::string Driver::describe(CUresult result) const {
  const char *name = nullptr;
  const char *text = nullptr;
  if (getErrorName.raw(result, &name) != CUDA_SUCCESS ||
      getErrorString.raw(result, &text) != CUDA_SUCCESS)
    return fmt::format("CUDA error {}", static_cast<int>(result));
  return fmt::format("{} ({})", text, name);
}

Expected<void> Driver::check(CUresult result, const char *call) const {
  if (result == CUDA_SUCCESS)
    return {};
  return runFailure("the GPU failed in {}: {}", call, describe(result));
}

} // namespace evoc::cuda
