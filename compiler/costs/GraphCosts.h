// The work of evo ops, in the prices of Prices.h.
#ifndef EVOC_COMPILER_COSTS_GRAPHCOSTS_H
#define EVOC_COMPILER_COSTS_GRAPHCOSTS_H

#include "compiler/costs/Prices.h"
#include "dialects/evo/EvoOps.h"

namespace evoc::costs {

/// For one element of the result of an op with no region.
double workPerElement(mlir::Operation *op);

struct Work {
  /// What several workers could share, and what one of them must do alone.
  double shared = 0, serial = 0;
  /// More for one worker, in branches and loops that may seldom be entered.
  double perhapsSerial = 0;

  double all() const { return shared + serial + perhapsSerial; }
};

/// For one pass through a block.
Work workOf(mlir::Block &block);

/// The same for the body of an evo.for, evo.while or evo.if. A branch also passes on all that it
/// carries, taken or not.
Work workOfPass(mlir::Operation *loop);

/// How often `op` runs in one pass through a block that holds it, at any depth.
double runsPerPass(mlir::Operation *op, mlir::Block *block);

/// How many of the value there may be at once: one for each row of the maps round it.
double copiesOf(mlir::Value value);

/// Whether one worker would get through such a pass about as soon as many.
bool suitsOneWorker(mlir::Operation *loop, Work pass);

/// A map's own row of an input, so short that lanes take it across rows, whatever its layout.
bool isSmallRowOfMap(mlir::Operation *op);
/// Or one of which each lane can keep a copy, for a loop to read without gathering from many rows.
bool isRowKeptByLanes(mlir::Operation *op);

/// Of one element of a value and all that goes into it, if nothing on the way is stored.
struct ElementCost {
  double all = 0, withoutDraws = 0;
  /// Not a cost: the elements of the largest tensor or draw that it is made from.
  int64_t sourceElements = 0;
  /// Whether a reduction or a product goes into it; and whether a view or a gather does.
  bool hasSweep = false, isRearranged = false;
};

/// For each value that could be computed where it is read.
llvm::DenseMap<mlir::Value, ElementCost> estimateElementCosts(evo::ProgramOp program);

} // namespace evoc::costs

#endif
