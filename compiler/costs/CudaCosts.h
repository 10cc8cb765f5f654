// The time of kernels on a GPU, once their sweeps are spread, in the prices of Prices.h.
#ifndef EVOC_COMPILER_COSTS_CUDACOSTS_H
#define EVOC_COMPILER_COSTS_CUDACOSTS_H

#include "compiler/costs/Prices.h"
#include "dialects/kernel/KernelOps.h"

namespace evoc::costs {

/// Of each of the threads that share a row.
double estimateWorkPerThread(kernel::RowsOp rows, int64_t threads);

/// Of a launch of its own with so many threads for a row, less the delay that any launch has.
double estimateLaunchTime(kernel::RowsOp rows, int64_t threads);

/// The same for one block that takes all the rows, and has its buffers in shared memory.
double estimateTimeInBlock(kernel::RowsOp rows, kernel::BlockShapeAttr shape);

/// What warps lose by taking turns in one block, that they would have had at once.
double estimateCrowding(int64_t threads, double workPerThread, int64_t threadsPerBlock);

/// Of a phase whose kernels have their shapes, for launches or for one block.
double estimatePhaseTime(kernel::PhaseOp phase);

} // namespace evoc::costs

#endif
