// Entry points that look things up: other entry points by name and version, and error texts.

#include "tests/emulator/Context.h"

#include <climits>
#include <cudaTypedefs.h>

using namespace evoc::emulator;

namespace {

struct Entry {
  std::string_view name;
  void *function;
  int firstVersion;
  int replacedInVersion = INT_MAX; ///< From here on the name means another signature.
};

const Entry *findEntry(std::string_view name) {
// The cast checks the definition against the toolkit's type for that version.
#define EVOC_ENTRY(name, version, ...)                                                             \
  {                                                                                                \
    #name, reinterpret_cast<void *>(static_cast<PFN_##name##_v##version>(name)), version,          \
        __VA_ARGS__                                                                                \
  }
  static const Entry entries[] = {
      EVOC_ENTRY(cuInit, 2000),
      EVOC_ENTRY(cuDriverGetVersion, 2020),
      EVOC_ENTRY(cuDeviceGetCount, 2000),
      EVOC_ENTRY(cuDeviceGet, 2000),
      EVOC_ENTRY(cuDeviceGetName, 2000),
      EVOC_ENTRY(cuDeviceTotalMem, 3020),
      EVOC_ENTRY(cuDeviceGetAttribute, 2000),
      EVOC_ENTRY(cuDevicePrimaryCtxRetain, 7000),
      EVOC_ENTRY(cuDevicePrimaryCtxRelease, 11000),
      EVOC_ENTRY(cuCtxPushCurrent, 4000),
      EVOC_ENTRY(cuCtxPopCurrent, 4000),
      EVOC_ENTRY(cuCtxSetCurrent, 4000),
      EVOC_ENTRY(cuCtxGetCurrent, 4000),
      EVOC_ENTRY(cuCtxGetDevice, 2000, 13000),
      EVOC_ENTRY(cuCtxGetLimit, 3010),
      EVOC_ENTRY(cuCtxSynchronize, 2000, 13000),
      EVOC_ENTRY(cuModuleLoadDataEx, 2010),
      EVOC_ENTRY(cuModuleLoadData, 2000),
      EVOC_ENTRY(cuModuleUnload, 2000),
      EVOC_ENTRY(cuModuleGetFunction, 2000),
      EVOC_ENTRY(cuModuleGetGlobal, 3020),
      EVOC_ENTRY(cuFuncGetAttribute, 2020),
      EVOC_ENTRY(cuFuncSetAttribute, 9000),
      EVOC_ENTRY(cuLaunchKernel, 4000),
      EVOC_ENTRY(cuMemGetInfo, 3020),
      EVOC_ENTRY(cuMemAlloc, 3020),
      EVOC_ENTRY(cuMemAllocManaged, 6000),
      EVOC_ENTRY(cuMemFree, 3020),
      EVOC_ENTRY(cuMemHostAlloc, 2020),
      EVOC_ENTRY(cuMemAllocHost, 3020),
      EVOC_ENTRY(cuMemFreeHost, 2000),
      EVOC_ENTRY(cuMemHostGetDevicePointer, 3020),
      EVOC_ENTRY(cuMemcpyHtoD, 3020),
      EVOC_ENTRY(cuMemcpyDtoH, 3020),
      EVOC_ENTRY(cuMemcpyDtoD, 3020),
      EVOC_ENTRY(cuMemcpyHtoDAsync, 3020),
      EVOC_ENTRY(cuMemcpyDtoHAsync, 3020),
      EVOC_ENTRY(cuMemcpyDtoDAsync, 3020),
      EVOC_ENTRY(cuMemsetD8, 3020),
      EVOC_ENTRY(cuMemsetD32, 3020),
      EVOC_ENTRY(cuMemsetD8Async, 3020),
      EVOC_ENTRY(cuMemsetD32Async, 3020),
      EVOC_ENTRY(cuStreamCreate, 2000),
      EVOC_ENTRY(cuStreamDestroy, 4000),
      EVOC_ENTRY(cuStreamSynchronize, 2000),
      EVOC_ENTRY(cuStreamQuery, 2000),
      EVOC_ENTRY(cuStreamWaitEvent, 3020),
      EVOC_ENTRY(cuEventCreate, 2000),
      EVOC_ENTRY(cuEventDestroy, 4000),
      EVOC_ENTRY(cuEventRecord, 2000),
      EVOC_ENTRY(cuEventSynchronize, 2000),
      EVOC_ENTRY(cuEventQuery, 2000),
      EVOC_ENTRY(cuEventElapsedTime, 2000),
      EVOC_ENTRY(cuStreamBeginCapture, 10010),
      EVOC_ENTRY(cuStreamEndCapture, 10000),
      EVOC_ENTRY(cuStreamIsCapturing, 10000),
      EVOC_ENTRY(cuGraphCreate, 10000),
      EVOC_ENTRY(cuGraphAddKernelNode, 12000),
      EVOC_ENTRY(cuGraphAddNode, 12030),
      EVOC_ENTRY(cuGraphConditionalHandleCreate, 12030),
      EVOC_ENTRY(cuGraphDestroy, 10000),
      EVOC_ENTRY(cuGraphInstantiateWithFlags, 11040),
      EVOC_ENTRY(cuGraphExecDestroy, 10000),
      EVOC_ENTRY(cuGraphUpload, 11010),
      EVOC_ENTRY(cuGraphLaunch, 10000),
      EVOC_ENTRY(cuGetErrorName, 6000),
      EVOC_ENTRY(cuGetErrorString, 6000),
      EVOC_ENTRY(cuGetProcAddress, 12000),
  };
#undef EVOC_ENTRY
  for (const Entry &entry : entries)
    if (entry.name == name)
      return &entry;
  return nullptr;
}

struct ErrorText {
  CUresult code;
  const char *name, *description;
};

CUresult describe(CUresult code, const char *ErrorText::*field, const char **text) {
#define EVOC_ERROR(code, description)                                                              \
  {                                                                                                \
    code, #code, description                                                                       \
  }
  static const ErrorText errors[] = {
      EVOC_ERROR(CUDA_SUCCESS, "no error"),
      EVOC_ERROR(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
      EVOC_ERROR(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
      EVOC_ERROR(CUDA_ERROR_NOT_INITIALIZED, "initialization error"),
      EVOC_ERROR(CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
      EVOC_ERROR(CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"),
      EVOC_ERROR(CUDA_ERROR_INVALID_CONTEXT, "invalid device context"),
      EVOC_ERROR(CUDA_ERROR_INVALID_PTX, "the PTX was refused"),
      EVOC_ERROR(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX version is too new"),
      EVOC_ERROR(CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"),
      EVOC_ERROR(CUDA_ERROR_ILLEGAL_STATE, "not possible in the present state"),
      EVOC_ERROR(CUDA_ERROR_NOT_FOUND, "named symbol not found"),
      EVOC_ERROR(CUDA_ERROR_NOT_READY, "device not ready"),
      EVOC_ERROR(CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access"),
      EVOC_ERROR(CUDA_ERROR_LAUNCH_TIMEOUT, "the launch timed out"),
      EVOC_ERROR(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context is destroyed"),
      EVOC_ERROR(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned address"),
      EVOC_ERROR(CUDA_ERROR_INVALID_ADDRESS_SPACE, "an address in the wrong space"),
      EVOC_ERROR(CUDA_ERROR_LAUNCH_FAILED, "unspecified launch failure"),
      EVOC_ERROR(CUDA_ERROR_NOT_SUPPORTED, "operation not supported"),
      EVOC_ERROR(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "not permitted during capture"),
      EVOC_ERROR(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier error spoiled the capture"),
      EVOC_ERROR(CUDA_ERROR_STREAM_CAPTURE_MERGE, "two captures would merge"),
      EVOC_ERROR(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began on another stream"),
      EVOC_ERROR(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "the capture has unjoined work"),
      EVOC_ERROR(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "a dependency leaves the capture"),
      EVOC_ERROR(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream would join a capture"),
      EVOC_ERROR(CUDA_ERROR_CAPTURED_EVENT, "the event was recorded in a capture"),
      EVOC_ERROR(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "the capture began on another thread"),
  };
#undef EVOC_ERROR
  if (!text)
    return CUDA_ERROR_INVALID_VALUE;
  *text = nullptr;
  for (const ErrorText &error : errors)
    if (error.code == code)
      *text = error.*field;
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

} // namespace

CUresult cuGetErrorName(CUresult code, const char **text) {
  return describe(code, &ErrorText::name, text);
}

CUresult cuGetErrorString(CUresult code, const char **text) {
  return describe(code, &ErrorText::description, text);
}

CUresult cuGetProcAddress(const char *symbol, void **function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status) {
  return enterDriver([&](Device &) {
    output(function) = nullptr;
    requireValue(version <= driverVersion, "the version is newer than the driver");
    requireValue(flags <= CU_GET_PROC_ADDRESS_LEGACY_STREAM,
                 "per-thread default streams are not emulated");
    const Entry *entry = findEntry(&output(symbol));
    CUdriverProcAddressQueryResult result = CU_GET_PROC_ADDRESS_SUCCESS;
    if (!entry || version >= entry->replacedInVersion)
      result = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    else if (version < entry->firstVersion)
      result = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    else
      *function = entry->function;
    if (status)
      *status = result;
  });
}
