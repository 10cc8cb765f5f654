// The first step of fusion: which values reach memory. Everything else is computed where it is
// used.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_TASKS_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_TASKS_H

#include "dialects/kernel/KernelOps.h"

namespace evoc::transforms {

struct Destination {
  kernel::BufferKind kind = kernel::BufferKind::Temporary;
  /// Of a state or a track.
  uint32_t number = 0;
  llvm::StringRef name;
};

/// That one task reads what another stores.
struct Dependence {
  mlir::Value stored;
  /// Whether each row reads only the same row of it.
  bool isRowLocal = false;
  /// If not, the op that reaches across rows.
  mlir::Operation *cause = nullptr;
};

/// A tensor to store, or a condition to check.
struct Task {
  mlir::Value value;
  bool inLoop = false;
  /// Null for a store.
  evo::CheckOp check;
  Destination destination;
  /// Whether other tasks read the value from this destination. If not, the task is a copy.
  bool isHome = false;
  llvm::SmallVector<Dependence> dependences;

  evo::TopKOp topk() const { return isHome ? value.getDefiningOp<evo::TopKOp>() : nullptr; }
  int64_t rows() const { return rowsOf(value); }
  static int64_t rowsOf(mlir::Value value) { return rankOf(value) == 0 ? 1 : shapeOf(value)[0]; }
};

/// In an order in which they can run. Without `fusing`, every op's result is stored.
std::vector<Task> chooseTasks(evo::ProgramOp program, bool fusing);

/// The tensors, each in memory, that together hold the scores.
llvm::SmallVector<mlir::Value> segmentsOf(evo::TopKOp topk, bool fusing);

/// How many leading axes a reshape leaves alone.
size_t countKeptAxes(evo::ReshapeOp reshape);

} // namespace evoc::transforms

#endif
