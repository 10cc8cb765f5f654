// Runs work on a stack of its own, and lets it pause there. A switch takes well under a
// microsecond, where waking a thread takes tens.
#ifndef EVOC_RUNTIME_CPU_COROUTINE_H
#define EVOC_RUNTIME_CPU_COROUTINE_H

#include "runtime/cpu/MappedMemory.h"

#include <functional>

#include <ucontext.h>

namespace evoc {

/// What a thread has for kernels, each of which may use 2 MiB.
constexpr size_t kernelStackBytes = size_t{8} << 20;

/// Whether half of `kernelStackBytes` is left on the stack in use. The thread that calls an
/// executor runs kernels too, and `ulimit -s` or a host program has chosen its stack.
bool hasRoomForKernels();

class Coroutine {
public:
  static Expected<std::unique_ptr<Coroutine>> create();

  /// These two return once the work has ended or pauses. Any thread may resume it. `work` must not
  /// throw.
  void begin(std::function<void()> work);
  void resume();
  /// For the work.
  void pause();

private:
  explicit Coroutine(MappedMemory stack) : stack(std::move(stack)) {}
  friend bool hasRoomForKernels();

  MappedMemory stack;
  std::function<void()> work;
  ucontext_t caller{}, own{};
};

} // namespace evoc

#endif
