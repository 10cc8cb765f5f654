// Whether a value is better stored than computed wherever it is read.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_STORERULES_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_STORERULES_H

#include "compiler/costs/GraphCosts.h"
#include "compiler/transforms/fusion/Accesses.h"

namespace evoc::transforms {

class StoreRules {
public:
  StoreRules(evo::ProgramOp program, bool fusing, int64_t spareBytes);

  /// For a value that some step needs in memory.
  void require(mlir::Value value) { required.insert(value); }

  bool shouldStore(mlir::Value value, llvm::ArrayRef<Access> reads) const;

private:
  bool isBetterDrawnAgain(mlir::Value value, llvm::ArrayRef<Access> reads) const;
  bool isBetterMadeByAxes(mlir::Value value, llvm::ArrayRef<Access> reads) const;
  bool isPairwise(mlir::Value value, llvm::ArrayRef<Access> reads) const;
  bool isPartOfChangingTensor(mlir::Operation *op) const;

  bool fusing;
  int64_t spareBytes;
  llvm::DenseMap<mlir::Value, costs::ElementCost> elementCosts;
  llvm::DenseSet<mlir::Value> required;
  /// The operands of scatters, loops and branches.
  llvm::DenseSet<mlir::Value> updated;
};

/// Whether the access is to the reader's own row, and a kernel of the value's would have those
/// rows.
bool isRowLocal(mlir::Value value, const Task &reader, const Access &access);

} // namespace evoc::transforms

#endif
