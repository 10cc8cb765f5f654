// ScatterKernel on the device. A stable sort brings the updates of each cell together in their
// order, and a thread then makes those of one column of one cell. Sums and minima of ints need no
// order.
#include "runtime/cuda/Halt.h"
#include "runtime/cuda/ScatterArguments.h"
#include "runtime/plan/ScatterUpdate.h"

using evoc::Control;
using evoc::ScatterCodes;
using evoc::cuda::isPastHalt;
using namespace evoc::cuda::scatter;

namespace {

template <class T> __device__ T elementAt(uint64_t address, uint32_t index) {
  return static_cast<const T *>(__cvta_global_to_generic(address))[index];
}

/// The number of cells, for an update that is left out.
__device__ uint32_t cellOf(const Targets &targets, uint32_t update) {
  uint32_t cell = 0;
  // Unrolled, so that the arrays stay among the parameters.
#pragma unroll
  for (uint32_t axis = 0; axis < ScatterCodes::mostIndices; ++axis) {
    if (axis == targets.indices)
      break;
    cell = cell * targets.extent[axis] + elementAt<uint32_t>(targets.indexAddress[axis], update);
  }
  const bool isLeftOut = targets.maskAddress && !elementAt<uint8_t>(targets.maskAddress, update);
  return isLeftOut ? targets.cells : min(cell, targets.cells);
}

__device__ uint64_t threadNumber() { return uint64_t{blockIdx.x} * threads + threadIdx.x; }

/// Of the places from `first` on that have its cell. Most runs are short, so the steps double
/// first.
__device__ uint32_t endOfRun(const uint32_t *cellOfUpdate, const uint32_t *order, uint32_t count,
                             uint32_t first) {
  const uint32_t cell = cellOfUpdate[order[first]];
  auto isInRun = [&](uint32_t place) {
    return place < count && cellOfUpdate[order[place]] == cell;
  };
  uint32_t last = first, step = 1;
  for (; isInRun(last + step); step *= 2)
    last += step;
  for (step /= 2; step > 0; step /= 2)
    last += isInRun(last + step) ? step : 0;
  return last + 1;
}

} // namespace

/// A thread for each update.
extern "C" __global__ void __launch_bounds__(threads)
    scatterFindCells(const Control *control, uint32_t generationOffset, Targets targets,
                     uint32_t *cellOfUpdate) {
  if (!isPastHalt(control, generationOffset) && threadNumber() < targets.count)
    cellOfUpdate[threadNumber()] = cellOf(targets, threadNumber());
}

/// A thread for each place of the order and each column. Those at the start of a run do the work.
extern "C" __global__ void __launch_bounds__(threads)
    scatterInOrder(const Control *control, uint32_t generationOffset, Targets targets,
                   uint32_t width, uint32_t element, uint32_t update, const uint32_t *cellOfUpdate,
                   const uint32_t *order, const void *updates, void *cells) {
  if (isPastHalt(control, generationOffset) || threadNumber() / width >= targets.count)
    return;
  const uint32_t first = threadNumber() / width, column = threadNumber() % width;
  const uint64_t cell = cellOfUpdate[order[first]];
  if (cell == targets.cells || (first > 0 && cellOfUpdate[order[first - 1]] == cell))
    return;
  const uint32_t end = endOfRun(cellOfUpdate, order, targets.count, first);
  evoc::withElementOf(element, [&](auto value) {
    using T = decltype(value);
    T &own = static_cast<T *>(cells)[cell * width + column];
    auto given = [&](uint32_t place) {
      return static_cast<const T *>(updates)[uint64_t{order[place]} * width + column];
    };
    if (update == ScatterCodes::Set) {
      own = given(end - 1);
      return;
    }
    value = own;
#pragma unroll 8
    for (uint32_t place = first; place < end; ++place)
      value = evoc::updated(update, value, given(place));
    own = value;
  });
}

/// A thread for each update and each column.
extern "C" __global__ void __launch_bounds__(threads)
    scatterInAnyOrder(const Control *control, uint32_t generationOffset, Targets targets,
                      uint32_t width, uint32_t isWide, uint32_t update, const void *updates,
                      void *cells) {
  if (isPastHalt(control, generationOffset) || threadNumber() / width >= targets.count)
    return;
  const uint64_t cell = cellOf(targets, threadNumber() / width);
  if (cell == targets.cells)
    return;
  const uint64_t place = cell * width + threadNumber() % width;
  if (isWide) {
    const long long given = static_cast<const long long *>(updates)[threadNumber()];
    if (update == ScatterCodes::Add)
      atomicAdd(static_cast<unsigned long long *>(cells) + place, given);
    else
      atomicMin(static_cast<long long *>(cells) + place, given);
  } else {
    const int given = static_cast<const int *>(updates)[threadNumber()];
    if (update == ScatterCodes::Add)
      atomicAdd(static_cast<int *>(cells) + place, given);
    else
      atomicMin(static_cast<int *>(cells) + place, given);
  }
}
