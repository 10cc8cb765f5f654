// Notes how many generations of a batch ended before the host abandoned the run.
#include "runtime/plan/Plan.h"

/// Follows each generation, on one thread. The word only ever rises, so if it is still 0 then no
/// loop has left early.
extern "C" __global__ void markWhole(const evoc::Control *control, uint32_t generationOffset,
                                     uint32_t *wholeGenerations) {
  if (*static_cast<const volatile uint32_t *>(&control->abandon) == 0)
    *wholeGenerations = generationOffset + 1;
  else if (generationOffset == 0)
    *wholeGenerations = 0;
}
