// Measures the calling thread's stack, and switches to another.
#include "runtime/cpu/SpareStack.h"

#include <pthread.h>
#include <ucontext.h>

namespace evoc {
namespace {

struct Extent {
  uintptr_t lowest = 0;
  size_t bytes = 0;
};

Extent findOwnStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return {};
  void *lowest = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uintptr_t>(lowest), bytes};
}

bool hasRoom() {
  thread_local const Extent own = findOwnStack();
  // In a host's coroutine the frame lies outside, on a stack of unknown size.
  const size_t leftBytes = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - own.lowest;
  return leftBytes >= kernelStackBytes / 2 && leftBytes <= own.bytes;
}

/// makecontext passes only ints.
thread_local void (*pendingWork)(void *);
thread_local void *pendingContext;

} // namespace

Expected<SpareStack> SpareStack::create() {
  Expected<MappedMemory> pages = mapStack(kernelStackBytes);
  EVOC_TRY(pages);
  return SpareStack(std::move(*pages));
}

void SpareStack::call(void (*work)(void *context), void *context) const {
  if (hasRoom()) {
    work(context);
    return;
  }
  pendingWork = work;
  pendingContext = context;
  ucontext_t caller, callee;
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = pages.get(), .ss_size = pages.get_deleter().bytes};
  callee.uc_link = &caller;
  makecontext(&callee, [] { pendingWork(pendingContext); }, 0);
  swapcontext(&caller, &callee);
}

} // namespace evoc
