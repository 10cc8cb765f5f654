// The GPU that a run uses, and the owner of everything that the run holds on it.
#ifndef EVOC_RUNTIME_CUDA_DEVICE_H
#define EVOC_RUNTIME_CUDA_DEVICE_H

#include "runtime/cuda/Driver.h"

#include <memory>
#include <vector>

namespace evoc::cuda {

struct Card {
  const Driver *driver = nullptr;
  CUdevice handle = 0;
  std::string name;
};

/// As preferCudaDevice.
void preferCard(int number);

/// The preferred GPU among those that the driver shows, if it is recent enough. Makes no context.
Expected<Card> findCard();

/// As cudaRunsAtOnce.
int runsWithOwnQueues();

class Device {
public:
  /// Retains the card's primary context, which is shared with any CUDA code in the host program.
  static Expected<std::unique_ptr<Device>> open();
  /// Waits for the streams, then frees all that the functions below made.
  ~Device();
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;

  const Driver &driver() const { return *card.driver; }
  const std::string &name() const { return card.name; }

  /// Runs `work` with the context current, then gives the thread its own context back.
  /// Every function below, and every driver call, belongs inside it.
  template <class Work> Expected<void> withContext(Work &&work) const {
    EVOC_TRY(driver().contextPush(context));
    Expected<void> outcome = work();
    CUcontext popped = nullptr;
    Expected<void> restored = driver().contextPop(&popped);
    return outcome ? restored : outcome;
  }

  /// Inside that, for the host program's code, which may use another context.
  template <class Work> Expected<void> withoutContext(Work &&work) const {
    CUcontext popped = nullptr;
    EVOC_TRY(driver().contextPop(&popped));
    Expected<void> outcome = work();
    Expected<void> restored = driver().contextPush(context);
    return outcome ? restored : outcome;
  }

  Expected<int> attribute(CUdevice_attribute name) const;

  /// Refuses more than is free: `bytes`, and what the driver will take to give every thread that
  /// the GPU can hold a stack of that size. `largestBuffers` is as in Plan.
  Expected<void> checkMemory(uint64_t bytes, uint64_t stackBytes,
                             std::string_view largestBuffers) const;
  /// `purpose` names the memory in an error.
  Expected<void> allocate(CUdeviceptr &address, uint64_t bytes, std::string_view purpose);
  /// The host can use the same address.
  Expected<void> allocateManaged(CUdeviceptr &address, uint64_t bytes);
  Expected<void> allocatePinned(std::byte *&address, uint64_t bytes);
  /// The stream never waits for the host program's default stream.
  Expected<void> createStream(CUstream &stream);
  Expected<void> createEvent(CUevent &event, bool isTimed = false);
  Expected<void> loadModule(CUmodule &module, const std::string &ptx);
  /// It lives as long as its executable, which refers to its conditions.
  Expected<void> createGraph(CUgraph &graph);
  /// For one conditional node of that graph. It has no value until a kernel sets it.
  Expected<void> createCondition(CUgraphConditionalHandle &condition, CUgraph graph) const;
  CUcontext primaryContext() const { return context; }
  Expected<void> instantiate(CUgraphExec &executable, CUgraph graph);
  Expected<void> waitForStreams() const;

private:
  Device(Card card, CUcontext context) : card(std::move(card)), context(context) {}

  Card card;
  CUcontext context;
  std::vector<CUdeviceptr> allocations;
  std::vector<void *> pinnedAllocations;
  std::vector<CUstream> streams;
  std::vector<CUevent> events;
  std::vector<CUmodule> modules;
  std::vector<CUgraph> graphs;
  std::vector<CUgraphExec> executables;
};

} // namespace evoc::cuda

#endif
