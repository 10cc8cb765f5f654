// The kernels of one thread that steer a graph: they decide its loops and branches, and end its
// generations.
#include "runtime/cuda/Halt.h"

using evoc::Control;

static __device__ bool isAbandoned(const Control *control) {
  return *static_cast<const volatile uint32_t *>(&control->abandon) != 0;
}

/// Comes before a conditional node, and ends the body of one that loops. Past a halt the kernels
/// write no flag, and a loop would follow the stale one for ever.
extern "C" __global__ void decide(const Control *control, uint32_t generationOffset,
                                  const uint8_t *flag, cudaGraphConditionalHandle node) {
  const bool goesOn = !evoc::cuda::isPastHalt(control, generationOffset) && !isAbandoned(control);
  cudaGraphSetConditional(node, goesOn && *flag != 0);
}

/// Follows a generation. The abandon word only ever rises, so if it is still 0 then no loop has
/// left early. `evaluations` is the generation's count, or null.
extern "C" __global__ void endGeneration(Control *control, uint32_t generationOffset,
                                         const uint64_t *evaluations) {
  if (!isAbandoned(control))
    control->wholeGenerations = generationOffset + 1;
  else if (generationOffset == 0)
    control->wholeGenerations = 0;
  const uint64_t generation = control->baseGeneration + generationOffset;
  if (evaluations && control->halt == Control::running && *evaluations >= control->evaluationLimit)
    control->halt = generation << 32 | Control::paused;
}
