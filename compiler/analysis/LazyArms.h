// The work in a kernel that a choice discards for all rows alike.
#ifndef EVOC_COMPILER_ANALYSIS_LAZYARMS_H
#define EVOC_COMPILER_ANALYSIS_LAZYARMS_H

#include "compiler/analysis/Strides.h"

namespace evoc {

/// A branch on such a condition goes the same way throughout a launch, and so costs next to
/// nothing.
class LazyArms {
public:
  /// Arithmetic that only this operand of a `where` needs, in order.
  struct Arm {
    unsigned operand;
    llvm::SmallVector<kernel::ApplyOp> ops;
  };

  /// Of a kernel.rows or a kernel.block.
  explicit LazyArms(mlir::Operation *rows);

  /// Null for any other op, or if there is too little to skip.
  const Arm *of(mlir::Operation *choice) const;
  bool holds(mlir::Operation *op) const { return members.contains(op); }

private:
  void findIn(mlir::Block &block, llvm::function_ref<bool(mlir::Value)> isSteady);

  llvm::DenseMap<mlir::Operation *, Arm> arms;
  llvm::DenseSet<mlir::Operation *> members;
};

} // namespace evoc

#endif
