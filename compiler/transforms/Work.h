// Rough costs of evo ops, in simple operations, and the sizes of rows that matter.
#ifndef EVOC_COMPILER_TRANSFORMS_WORK_H
#define EVOC_COMPILER_TRANSFORMS_WORK_H

#include "dialects/evo/EvoOps.h"

namespace evoc::transforms {

/// A few rows of this length are worth sharing out along their length.
constexpr int64_t longRow = 1 << 14;

/// From this length on, a worker's lanes take a row along its length.
constexpr int64_t wideRow = 9;

/// Marks a module whose kernels must fit the stack that a GPU's driver gives every thread anyway.
constexpr llvm::StringLiteral smallStacksAttribute = "evo.small_stacks";

/// What a kernel may keep to itself for one row, scalars aside.
int64_t mostLocalBytes(mlir::Operation *kernel);

/// Slices, broadcasts, transposes, reshapes and joins, which are index arithmetic.
inline bool isView(mlir::Operation *op) {
  return llvm::isa<evo::ViewOp, evo::ReshapeOp, evo::ConcatOp>(op);
}

/// For one element of the result of an op with no region.
double workPerElement(mlir::Operation *op);

/// For one pass through a block. A loop inside it is taken to run a few times.
double workOf(mlir::Block &block);

} // namespace evoc::transforms

#endif
