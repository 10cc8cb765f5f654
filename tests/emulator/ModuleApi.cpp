// Entry points for modules, their functions, and launches.

#include "tests/emulator/Context.h"

#include <algorithm>
#include <cstring>
#include <sstream>

using namespace evoc::emulator;

namespace {

/// Fills a log buffer among the JIT options, and replaces its size by the length written.
void writeLog(unsigned count, const CUjit_option *options, void **values, CUjit_option bufferOption,
              CUjit_option sizeOption, std::string_view text) {
  size_t buffer = std::find(options, options + count, bufferOption) - options;
  size_t size = std::find(options, options + count, sizeOption) - options;
  if (buffer == count || size == count)
    return;
  auto capacity = static_cast<unsigned>(reinterpret_cast<uintptr_t>(values[size]));
  if (!capacity)
    return;
  char *log = &output(static_cast<char *>(values[buffer]));
  uintptr_t length = text.copy(log, capacity - 1);
  log[length] = '\0';
  values[size] = std::bit_cast<void *>(length);
}

void checkShape(const Launch &launch) {
  const Kernel &kernel = *launch.kernel;
  for (size_t axis = 0; axis < 3; ++axis) {
    auto check = [&](const char *what, uint32_t extent, uint32_t limit) {
      if (extent == 0 || extent > limit)
        fail(CUDA_ERROR_INVALID_VALUE, "kernel ", kernel.name, ": ", what, " dimension ",
             std::string(1, "xyz"[axis]), " is ", extent, ", outside 1 to ", limit);
    };
    check("grid", launch.grid[axis], maxGrid[axis]);
    check("block", launch.block[axis], maxBlock[axis]);
  }
  uint64_t threads = uint64_t{launch.block[0]} * launch.block[1] * launch.block[2];
  if (threads > kernel.maxThreads)
    fail(CUDA_ERROR_INVALID_VALUE, "kernel ", kernel.name, ": a block of ", threads,
         " threads; the limit is ", kernel.maxThreads);
  if (kernel.requiredBlock[0] && kernel.requiredBlock != launch.block)
    fail(CUDA_ERROR_INVALID_VALUE, "kernel ", kernel.name, ": the block differs from .reqntid");
  if (launch.dynamicSharedBytes > kernel.dynamicSharedLimitBytes)
    fail(CUDA_ERROR_INVALID_VALUE, "kernel ", kernel.name, ": ", launch.dynamicSharedBytes,
         " bytes of dynamic shared memory; the limit is ", kernel.dynamicSharedLimitBytes);
}

Kernel &loadedKernel(Context &context, CUfunction function) {
  Kernel &kernel = *context.functions.get(function);
  if (kernel.unloaded)
    fail(CUDA_ERROR_INVALID_HANDLE, "the module of kernel ", kernel.name, " has been unloaded");
  return kernel;
}

/// EVOC_EMULATOR_CLOCK is a list of TEXT=MICROSECONDS with commas. The first whose text is part of
/// the name counts.
uint64_t microsecondsOf(std::string_view kernel) {
  const char *list = std::getenv("EVOC_EMULATOR_CLOCK");
  std::istringstream items(list ? list : "");
  for (std::string text, time; std::getline(items, text, '=') && std::getline(items, time, ',');)
    if (kernel.find(text) != std::string_view::npos)
      return std::strtoull(time.c_str(), nullptr, 10);
  return 0;
}

template <class Map> auto &findNamed(Map &map, const char *name) {
  auto found = map.find(&output(name));
  if (found == map.end())
    fail(CUDA_ERROR_NOT_FOUND);
  return found->second;
}

} // namespace

Work evoc::emulator::prepareLaunch(Context &context, const CUDA_KERNEL_NODE_PARAMS &parameters) {
  const Kernel &kernel = loadedKernel(context, parameters.func);
  Launch launch{context.functions.get(parameters.func),
                {parameters.gridDimX, parameters.gridDimY, parameters.gridDimZ},
                {parameters.blockDimX, parameters.blockDimY, parameters.blockDimZ},
                parameters.sharedMemBytes};
  checkShape(launch);
  if (const uint64_t stackBytes = kernel.staticBytes(Space::Local);
      stackBytes > context.stackBytes) {
    context.memory.reserve((stackBytes - context.stackBytes) * multiprocessors *
                               threadsPerMultiprocessor,
                           "the stacks of kernel " + kernel.name);
    context.stackBytes = stackBytes;
  }
  if (parameters.extra)
    fail(CUDA_ERROR_NOT_SUPPORTED, "arguments in 'extra' are not emulated");
  for (size_t i = 0; i < kernel.parameterCount; ++i) {
    if (!parameters.kernelParams || !parameters.kernelParams[i])
      fail(CUDA_ERROR_INVALID_VALUE, "kernel ", kernel.name, ": argument ", i, " is missing");
    const auto *bytes = static_cast<const uint8_t *>(parameters.kernelParams[i]);
    launch.arguments.emplace_back(bytes, bytes + kernel.variables[i].sizeBytes);
  }
  return {"kernel " + kernel.name, [&context, launch = std::move(launch)] {
            if (launch.kernel->unloaded)
              fail(CUDA_ERROR_INVALID_HANDLE, "its module has been unloaded");
            context.machine.run(launch);
            context.microseconds += microsecondsOf(launch.kernel->name);
          }};
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned optionCount,
                            CUjit_option *options, void **values) {
  return withContext([&](Context &context) {
    requireValue(module && image && (!optionCount || (options && values)), "a pointer is null");
    auto writeLogs = [&](std::string_view errors) {
      writeLog(optionCount, options, values, CU_JIT_INFO_LOG_BUFFER,
               CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
      writeLog(optionCount, options, values, CU_JIT_ERROR_LOG_BUFFER,
               CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, errors);
    };
    try {
      *module = context.modules.add(Module::load(static_cast<const char *>(image), context.memory));
    } catch (const Fault &fault) {
      writeLogs(fault.cause);
      throw;
    }
    writeLogs("");
  });
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

CUresult cuModuleUnload(CUmodule module) {
  return withContext([&](Context &context) {
    context.modules.get(module);
    context.waitForAll();
    context.modules.remove(module);
  });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  return withContext([&](Context &context) {
    output(function) = context.functions.add(findNamed(context.modules.get(module)->kernels, name));
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) {
  return withContext([&](Context &context) {
    const Region &region = *findNamed(context.modules.get(module)->globals, name);
    if (address)
      *address = region.base;
    if (bytes)
      *bytes = region.sizeBytes;
  });
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  return withContext([&](Context &context) {
    const Kernel &kernel = loadedKernel(context, function);
    const std::map<CUfunction_attribute, uint64_t> values{
        {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel.maxThreads},
        {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel.staticBytes(Space::Shared)},
        {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel.staticBytes(Space::Local)},
        {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel.dynamicSharedLimitBytes},
        {CU_FUNC_ATTRIBUTE_BINARY_VERSION, 90}};
    requireValue(values.contains(attribute), "this function attribute is not emulated");
    output(value) = static_cast<int>(values.at(attribute));
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return withContext([&](Context &context) {
    Kernel &kernel = loadedKernel(context, function);
    requireValue(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                 "this function attribute is not emulated");
    requireValue(value >= 0 && value + kernel.staticBytes(Space::Shared) <= optInSharedLimitBytes,
                 "the device does not have that much shared memory");
    kernel.dynamicSharedLimitBytes = value;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                        CUstream stream, void **arguments, void **extra) {
  return withContext([&](Context &context) {
    context.submit(stream, prepareLaunch(context, {function, gridX, gridY, gridZ, blockX, blockY,
                                                   blockZ, sharedBytes, arguments, extra}));
  });
}
