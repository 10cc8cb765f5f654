// Reads how far a batch of generations got off the Control record that it left.
#ifndef EVOC_RUNTIME_CUDA_BATCHEND_H
#define EVOC_RUNTIME_CUDA_BATCHEND_H

#include "runtime/executor/Executor.h"
#include "runtime/plan/Plan.h"

namespace evoc::cuda {

struct BatchEnd {
  Progress reached;
  /// The generations whose tracks count.
  uint32_t completed = 0;
  /// Whether it was abandoned; and whether it waits after `reached`, which no check has ended.
  bool isCutShort = false, isPaused = false;

  /// Gives the sink those generations, and keeps the slot of one that a fault has ended.
  void deliver(const ProgramInfo &program, uint32_t first, const TrackSink &sink, auto slotAt) {
    for (uint32_t slot = 0; sink && slot < completed; ++slot)
      sink(first + slot, slotAt(slot));
    if (reached.haltedBy && !program.checks[*reached.haltedBy].isStop)
      reached.faultSlot.assign(slotAt(completed).begin(), slotAt(completed).end());
  }
};

/// The first `whole` of its generations cannot have been cut short.
inline Expected<BatchEnd> judgeBatch(const ProgramInfo &program, uint64_t halt, uint32_t first,
                                     uint32_t generations, uint32_t whole) {
  const auto generation = static_cast<uint32_t>(halt >> 32), number = static_cast<uint32_t>(halt);
  const uint32_t slot = generation - first;
  // A check means nothing in a generation that was cut short.
  if (halt == Control::running || (whole < generations && slot >= whole))
    return BatchEnd{{first + generations - 1}, whole, whole < generations};
  if (slot >= generations || (number != Control::paused && number >= program.checks.size()))
    return runFailure("the GPU reported check {} in generation {}, which cannot have happened",
                      number, generation);
  if (number == Control::paused)
    return BatchEnd{{generation}, slot + 1, false, true};
  return BatchEnd{{generation, number}, slot + (program.checks[number].isStop ? 1 : 0)};
}

} // namespace evoc::cuda

#endif
