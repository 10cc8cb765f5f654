// A small program for testing the executor. RingProgram.h lays it out and mirrors it on the host.
#include "runtime/plan/Plan.h"

using evoc::Control;

namespace {

/// What a kernel needs of its first two arguments.
struct Place {
  __device__ Place(const Control *control, uint32_t generationOffset)
      : generation(control->baseGeneration + generationOffset),
        isPastHalt(generation > control->halt >> 32), cell(blockIdx.x * blockDim.x + threadIdx.x) {}
  uint32_t generation;
  bool isPastHalt;
  uint32_t cell;
};

} // namespace

extern "C" __global__ void seedCells(Control *control, uint32_t generationOffset,
                                     const uint32_t *cellCount, uint32_t *cells) {
  Place place(control, generationOffset);
  if (!place.isPastHalt && place.cell < *cellCount)
    cells[place.cell] = static_cast<uint32_t>(control->seed >> (place.cell % 33)) + place.cell;
}

/// Reads a neighbour, so it is right only if `before` and `after` are different buffers.
extern "C" __global__ void stepCells(Control *control, uint32_t generationOffset,
                                     const uint32_t *cellCount, const uint32_t *factor,
                                     const uint32_t *before, uint32_t *after) {
  Place place(control, generationOffset);
  if (!place.isPastHalt && place.cell < *cellCount)
    after[place.cell] = before[(place.cell + 1) % *cellCount] * *factor + place.generation;
}

/// Check 0 holds from generation `faultFrom` on, and check 1 from `stopFrom` on.
extern "C" __global__ void check(Control *control, uint32_t generationOffset,
                                 const uint32_t *faultFrom, const uint32_t *stopFrom) {
  Place place(control, generationOffset);
  if (place.isPastHalt)
    return;
  auto *halt = reinterpret_cast<unsigned long long *>(&control->halt);
  if (place.generation >= *stopFrom)
    atomicMin(halt, uint64_t{place.generation} << 32 | 1);
  if (place.generation >= *faultFrom)
    atomicMin(halt, uint64_t{place.generation} << 32 | 0);
}

extern "C" __global__ void report(Control *control, uint32_t generationOffset,
                                  const uint32_t *cells, const int32_t *best, uint32_t *track) {
  Place place(control, generationOffset);
  if (!place.isPastHalt)
    *track = cells[*best];
}

// The rest serve ControlFlowTest.cpp.

/// Counts to `*period` and starts again; `again` says that it has not got there.
extern "C" __global__ void countTurn(Control *control, uint32_t generationOffset,
                                     const uint32_t *period, uint32_t *turn, bool *again) {
  if (Place(control, generationOffset).isPastHalt)
    return;
  *turn = *turn + 1 == *period ? 0 : *turn + 1;
  *again = *turn != 0;
}

extern "C" __global__ void isGeneration(Control *control, uint32_t generationOffset,
                                        const uint32_t *wanted, bool *holds) {
  if (Place place(control, generationOffset); !place.isPastHalt)
    *holds = place.generation == *wanted;
}

/// Never ends in generation `*endless`, unless it is abandoned.
extern "C" __global__ void spin(Control *control, uint32_t generationOffset,
                                const uint32_t *endless, volatile uint32_t *turns) {
  Place place(control, generationOffset);
  if (place.isPastHalt || place.generation != *endless)
    return;
  while (*static_cast<volatile uint32_t *>(&control->abandon) == 0)
    *turns = *turns + 1;
}
