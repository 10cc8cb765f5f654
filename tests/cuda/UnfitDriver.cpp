// A libcuda.so.1 that cannot serve, in the way that the variable UNFIT_DRIVER names.
// Built with BEFORE_CUDA_12, it lacks the one symbol that the runtime looks for.
#ifndef BEFORE_CUDA_12
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>

namespace {

bool flawIs(std::string_view flaw) {
  const char *chosen = std::getenv("UNFIT_DRIVER");
  return chosen && flaw == chosen;
}

CUresult init(unsigned /*flags*/) {
  if (flawIs("no device"))
    return CUDA_ERROR_NO_DEVICE;
  return flawIs("mismatch") ? CUDA_ERROR_SYSTEM_DRIVER_MISMATCH : CUDA_SUCCESS;
}

CUresult getVersion(int *version) {
  *version = flawIs("CUDA 12.3") ? 12030 : 12040;
  return CUDA_SUCCESS;
}

CUresult countDevices(int *count) {
  *count = flawIs("zero devices") ? 0 : 1;
  return CUDA_SUCCESS;
}

CUresult getName(char *name, int length, CUdevice /*device*/) {
  std::snprintf(name, length, "Volta");
  return CUDA_SUCCESS;
}

CUresult getAttribute(int *value, CUdevice_attribute attribute, CUdevice /*device*/) {
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 7 : 0;
  return CUDA_SUCCESS;
}

CUresult getDevice(CUdevice *device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult describe(CUresult /*result*/, const char **text) {
  *text = "the driver's words";
  return CUDA_SUCCESS;
}

template <class Function> void *untyped(Function *function) {
  return reinterpret_cast<void *>(function);
}

} // namespace

// cuda.h renames this to cuGetProcAddress_v2.
CUresult cuGetProcAddress(const char *symbol, void **pfn, int /*cudaVersion*/, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult * /*symbolStatus*/) {
  if (flawIs("stub"))
    return CUDA_ERROR_STUB_LIBRARY;
  const std::map<std::string_view, void *> functions{
      {"cuInit", untyped(init)},
      {"cuDriverGetVersion", untyped(getVersion)},
      {"cuDeviceGetCount", untyped(countDevices)},
      {"cuDeviceGet", untyped(getDevice)},
      {"cuDeviceGetName", untyped(getName)},
      {"cuDeviceGetAttribute", untyped(getAttribute)},
      {"cuGetErrorName", untyped(describe)},
      {"cuGetErrorString", untyped(describe)},
      {"cuGraphLaunch", flawIs("missing function") ? nullptr : untyped(std::abort)}};
  auto found = functions.find(symbol);
  *pfn = found == functions.end() ? untyped(std::abort) : found->second;
  return CUDA_SUCCESS;
}
#endif
