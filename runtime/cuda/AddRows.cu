// AddRowsKernel on the device. A block of one warp owns 32 columns of a range of the cells. It
// looks at 32 targets at a time, and makes its own updates in order.
#include "runtime/cuda/Halt.h"

using evoc::Control;
using evoc::cuda::isPastHalt;

namespace {

template <class Real>
__device__ void addRows(uint32_t count, uint32_t cells, uint32_t width, uint32_t ranges,
                        const Real *updates, const int32_t *targets, const uint8_t *mask,
                        Real *totals) {
  const uint64_t range = blockIdx.x % ranges;
  const uint32_t firstCell = cells * range / ranges, endCell = cells * (range + 1) / ranges;
  const uint32_t column = blockIdx.x / ranges * 32 + threadIdx.x;
  for (uint32_t first = 0; first < count; first += 32) {
    const uint32_t index = min(first + threadIdx.x, count - 1);
    const uint32_t target = targets[index];
    const bool isOwn = first + threadIdx.x < count && target >= firstCell && target < endCell &&
                       (!mask || mask[index]);
    for (uint32_t left = __ballot_sync(~0U, isOwn); left != 0; left &= left - 1) {
      const uint32_t lane = 31 - __clz(left & -left);
      const uint64_t cell = __shfl_sync(~0U, target, lane);
      if (column < width)
        totals[cell * width + column] += updates[uint64_t{first + lane} * width + column];
    }
  }
}

} // namespace

extern "C" __global__ void __launch_bounds__(32)
    addRowsF32(const Control *control, uint32_t generationOffset, uint32_t count, uint32_t cells,
               uint32_t width, uint32_t ranges, const float *updates, const int32_t *targets,
               const uint8_t *mask, float *totals) {
  if (!isPastHalt(control, generationOffset))
    addRows(count, cells, width, ranges, updates, targets, mask, totals);
}

extern "C" __global__ void __launch_bounds__(32)
    addRowsF64(const Control *control, uint32_t generationOffset, uint32_t count, uint32_t cells,
               uint32_t width, uint32_t ranges, const double *updates, const int32_t *targets,
               const uint8_t *mask, double *totals) {
  if (!isPastHalt(control, generationOffset))
    addRows(count, cells, width, ranges, updates, targets, mask, totals);
}
