// The work of kernels under a schedule, in the prices of Prices.h.
#ifndef EVOC_COMPILER_COSTS_KERNELCOSTS_H
#define EVOC_COMPILER_COSTS_KERNELCOSTS_H

#include "compiler/costs/Prices.h"
#include "dialects/kernel/KernelOps.h"

namespace evoc::costs {

struct LaneCounts {
  /// The elements that one instruction works on.
  int64_t perInstruction;
  /// A spread sweep costs as much as if its extent were rounded up to a multiple of this.
  int64_t sweepGranule;
  /// In instructions, of an access to elements that are not neighbours.
  double scatteredCost;
  /// The same if they are evenly spaced, and if a sweep's tile takes them.
  double stridedCost = scatteredCost, tiledCost = scatteredCost;
  /// How much longer a loop or a branch takes if lanes may leave it at different times.
  double divergence = 1;
  /// The same for a long sweep that each lane makes for itself.
  double longSweep = 1;
  /// And for a rollout that takes its rows in turn, and so waits for each result.
  double rolloutInTurn = 1;
  /// The least for a term of a product that has no others beside it.
  double loneTerm = 0;
  /// A spread loop costs as much as this many passes, however short it is.
  double leastPasses;
  /// No shorter sweep is spread.
  int64_t leastExtent = 2;
  /// A kernel waits for its last row as long as this many more passes over its rows would take.
  double delayInPasses = 0;
  /// A CPU's lanes across rows interleave their parts of a recycled buffer, and it runs ahead of
  /// results that it waits for.
  bool isCpu = false;
  /// What each run of a spread loop costs besides its passes.
  double startCost = 0;
  /// Whether lanes may go across rows at all.
  bool spreadsRows = true;
};

struct Spreading {
  double cost = 0;
  /// None lies inside another. All other loops take one index at a time.
  llvm::SmallVector<mlir::Operation *> loops;
};

/// Of all the ways to spread the loops of a kernel.rows or a kernel.block over lanes.
Spreading cheapestSpreading(mlir::Operation *loop, LaneCounts lanes);

/// How many rows to work on in step, so that a product loads its right operand once for them all.
int64_t cheapestRowBlock(kernel::RowsOp rows, const Spreading &spreading);

/// The same for a rollout: rows whose loops all make the same passes through small products. In
/// step, they wait for their results together.
int64_t cheapestRolloutBlock(kernel::RowsOp rows, const Spreading &spreading);

/// Of a kernel.rows, a sweep or a kernel.while; for the last, perhaps a guess.
double tripsOf(mlir::Operation *loop);

/// Of an op in a kernel, and of those inside it, if no loop is spread.
double estimateWork(mlir::Operation *op);
/// The same for one pass through a body.
double plainWorkOf(mlir::Block &body);

/// Whether the loop is sure to end within a moment.
bool isBrief(kernel::WhileOp loop);

/// For KernelStep::workPerRow.
uint64_t estimateWorkPerRow(kernel::RowsOp rows);

} // namespace evoc::costs

#endif
