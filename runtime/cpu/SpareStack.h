// Lets a thread run generated kernels however small its own stack is.
#ifndef EVOC_RUNTIME_CPU_SPARESTACK_H
#define EVOC_RUNTIME_CPU_SPARESTACK_H

#include "runtime/cpu/MappedMemory.h"

namespace evoc {

/// What a thread has for kernels, each of which may use 2 MiB.
constexpr size_t kernelStackBytes = size_t{8} << 20;

/// The thread that calls an executor runs kernels too, and `ulimit -s` or a host program has chosen
/// its stack.
class SpareStack {
public:
  static Expected<SpareStack> create();

  /// Calls `work` on this thread: on its own stack if half of `kernelStackBytes` is left there, and
  /// otherwise on the spare one. `work` must not throw.
  void call(void (*work)(void *context), void *context) const;

private:
  explicit SpareStack(MappedMemory pages) : pages(std::move(pages)) {}

  MappedMemory pages;
};

} // namespace evoc

#endif
