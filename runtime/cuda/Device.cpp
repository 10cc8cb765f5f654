// Finds the GPU, and makes and frees what a run holds on it.
#include "runtime/cuda/Device.h"

#include "runtime/support/MemoryText.h"
#include "runtime/support/ParseNumber.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace evoc::cuda {

static std::atomic<int> wantedCard = 0, streamsInProcess = 0;

int runsWithOwnQueues() {
  constexpr int usualQueues = 8;
  const char *given = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  const int queues = parseNumber<int>(given ? given : "").value_or(usualQueues);
  return std::max(1, queues / std::max(1, streamsInProcess.load()));
}

void preferCard(int number) { wantedCard = number; }

Expected<Card> findCard() {
  Expected<const Driver *> loaded = Driver::get();
  EVOC_TRY(loaded);
  const Driver &driver = **loaded;

  int count = 0;
  EVOC_TRY(driver.deviceGetCount(&count));
  if (count == 0)
    return noDevice();
  CUdevice handle = 0;
  EVOC_TRY(driver.deviceGet(&handle, wantedCard % count));
  std::array<char, 256> name{};
  EVOC_TRY(driver.deviceGetName(name.data(), name.size() - 1, handle));

  int major = 0;
  int minor = 0;
  EVOC_TRY(driver.deviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle));
  EVOC_TRY(driver.deviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle));
  if (std::pair(major, minor) < std::pair(7, 5))
    return badInput("the GPU, {}, is too old: it has compute capability {}.{}, and evoc needs 7.5 "
                    "or later",
                    name.data(), major, minor);
  return Card{&driver, handle, name.data()};
}

Expected<std::unique_ptr<Device>> Device::open() {
  Expected<Card> card = findCard();
  EVOC_TRY(card);
  CUcontext context = nullptr;
  EVOC_TRY(card->driver->primaryContextRetain(&context, card->handle));
  return std::unique_ptr<Device>(new Device(std::move(*card), context));
}

Device::~Device() {
  // Failures are dropped: after a kernel's fault, which was reported, every call fails again.
  auto each = [](const auto &function, const auto &handles) {
    for (auto handle : handles)
      function.raw(handle);
  };
  if (driver().contextPush.raw(context) == CUDA_SUCCESS) {
    each(driver().streamSynchronize, streams);
    each(driver().graphExecDestroy, executables);
    each(driver().graphDestroy, graphs);
    each(driver().moduleUnload, modules);
    each(driver().eventDestroy, events);
    each(driver().streamDestroy, streams);
    each(driver().memFreeHost, pinnedAllocations);
    each(driver().memFree, allocations);
    CUcontext popped = nullptr;
    driver().contextPop.raw(&popped);
  }
  streamsInProcess -= static_cast<int>(streams.size());
  driver().primaryContextRelease.raw(card.handle);
}

Expected<int> Device::attribute(CUdevice_attribute name) const {
  int value = 0;
  EVOC_TRY(driver().deviceGetAttribute(&value, name, card.handle));
  return value;
}

Expected<void> Device::checkMemory(uint64_t bytes, uint64_t stackBytes,
                                   std::string_view largestBuffers) const {
  size_t freeBytes = 0, totalBytes = 0, presentStackBytes = 0;
  EVOC_TRY(driver().memGetInfo(&freeBytes, &totalBytes));
  EVOC_TRY(driver().contextGetLimit(&presentStackBytes, CU_LIMIT_STACK_SIZE));
  uint64_t growthBytes = stackBytes - std::min<uint64_t>(stackBytes, presentStackBytes);
  for (CUdevice_attribute factor : {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                                    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR})
    EVOC_TRY(attribute(factor).map([&](int count) { growthBytes *= count; }));
  if (bytes + growthBytes <= freeBytes)
    return {};
  const std::string holder =
      fmt::format("what is free of the {} on {} is", formatMemorySize(totalBytes), name());
  return runFailure("the GPU is out of memory: {}{}",
                    describeShortage(bytes + growthBytes, holder, freeBytes, largestBuffers),
                    growthBytes == 0
                        ? ""
                        : fmt::format("\nnote: {} of that is for the kernels' stacks, which "
                                      "compiling with --memory-limit keeps small",
                                      formatMemorySize(growthBytes)));
}

Expected<void> Device::allocate(CUdeviceptr &address, uint64_t bytes, std::string_view purpose) {
  // The driver refuses 0 bytes.
  CUresult result = driver().memAlloc.raw(&address, std::max<uint64_t>(bytes, 1));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    size_t freeBytes = 0;
    size_t totalBytes = 0;
    EVOC_TRY(driver().memGetInfo(&freeBytes, &totalBytes));
    return runFailure("the GPU is out of memory: {} need {}, and {} has {} free of {}", purpose,
                      formatMemorySize(bytes), name(), formatMemorySize(freeBytes),
                      formatMemorySize(totalBytes));
  }
  EVOC_TRY(driver().memAlloc.check(result));
  allocations.push_back(address);
  return {};
}

Expected<void> Device::allocateManaged(CUdeviceptr &address, uint64_t bytes) {
  EVOC_TRY(driver().memAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL));
  allocations.push_back(address);
  return {};
}

Expected<void> Device::allocatePinned(std::byte *&address, uint64_t bytes) {
  void *memory = nullptr;
  EVOC_TRY(driver().memAllocHost(&memory, bytes));
  pinnedAllocations.push_back(memory);
  address = static_cast<std::byte *>(memory);
  return {};
}

Expected<void> Device::createStream(CUstream &stream) {
  EVOC_TRY(driver().streamCreate(&stream, CU_STREAM_NON_BLOCKING));
  streams.push_back(stream);
  ++streamsInProcess;
  return {};
}

Expected<void> Device::createEvent(CUevent &event, bool isTimed) {
  EVOC_TRY(driver().eventCreate(&event, isTimed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING));
  events.push_back(event);
  return {};
}

Expected<void> Device::loadModule(CUmodule &module, const std::string &ptx) {
  std::array<char, 4096> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a number in the pointer's place.
  std::array<void *, 2> values{log.data(), reinterpret_cast<void *>(log.size() - 1)};
  CUresult result =
      driver().moduleLoad.raw(&module, ptx.c_str(), options.size(), options.data(), values.data());
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
    return badInput("the NVIDIA driver is too old for this program's GPU code: update the driver");
  if (result != CUDA_SUCCESS) {
    std::string detail = driver().describe(result) + '\n' + log.data();
    detail.erase(detail.find_last_not_of('\n') + 1);
    return runFailure("the NVIDIA driver could not compile the program's GPU code: {}", detail);
  }
  modules.push_back(module);
  return {};
}

Expected<void> Device::createGraph(CUgraph &graph) {
  EVOC_TRY(driver().graphCreate(&graph, 0));
  graphs.push_back(graph);
  return {};
}

Expected<void> Device::createCondition(CUgraphConditionalHandle &condition, CUgraph graph) const {
  return driver().conditionCreate(&condition, graph, context, 0, 0);
}

Expected<void> Device::instantiate(CUgraphExec &executable, CUgraph graph) {
  EVOC_TRY(driver().graphInstantiate(&executable, graph, 0));
  executables.push_back(executable);
  return {};
}

Expected<void> Device::waitForStreams() const {
  for (CUstream stream : streams)
    EVOC_TRY(driver().streamSynchronize(stream));
  return {};
}

} // namespace evoc::cuda
