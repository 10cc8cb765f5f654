#include "runtime/cpu/Coroutine.h"

#include <utility>

#include <pthread.h>

namespace evoc {
namespace {

std::span<std::byte> findThreadsStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return {};
  void *lowest = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  return {static_cast<std::byte *>(lowest), bytes};
}

/// Null while the thread is on its own stack.
thread_local Coroutine *runningCoroutine = nullptr;

} // namespace

bool hasRoomForKernels() {
  thread_local const std::span<std::byte> threadsOwn = findThreadsStack();
  const std::span<std::byte> inUse =
      runningCoroutine
          ? std::span(runningCoroutine->stack.get(), runningCoroutine->stack.get_deleter().bytes)
          : threadsOwn;
  // In a host's coroutine the frame lies outside, on a stack of unknown size.
  const size_t leftBytes = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) -
                           reinterpret_cast<uintptr_t>(inUse.data());
  return leftBytes >= kernelStackBytes / 2 && leftBytes <= inUse.size();
}

Expected<std::unique_ptr<Coroutine>> Coroutine::create() {
  Expected<MappedMemory> stack = mapStack(kernelStackBytes);
  EVOC_TRY(stack);
  return std::unique_ptr<Coroutine>(new Coroutine(std::move(*stack)));
}

void Coroutine::begin(std::function<void()> newWork) {
  work = std::move(newWork);
  getcontext(&own);
  own.uc_stack = {.ss_sp = stack.get(), .ss_size = stack.get_deleter().bytes};
  own.uc_link = &caller;
  // makecontext can pass only ints.
  makecontext(&own, [] { runningCoroutine->work(); }, 0);
  resume();
}

void Coroutine::resume() {
  Coroutine *const outer = std::exchange(runningCoroutine, this);
  swapcontext(&caller, &own);
  runningCoroutine = outer;
}

void Coroutine::pause() { swapcontext(&own, &caller); }

} // namespace evoc
