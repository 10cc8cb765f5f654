// The last step of fusion: writes a kernel's body, by asking for one element of each task's value
// and computing whatever that needs.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_KERNELWRITER_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_KERNELWRITER_H

#include "compiler/transforms/fusion/RowBuilder.h"
#include "compiler/transforms/fusion/Tasks.h"

namespace evoc::transforms {

class KernelWriter {
public:
  /// Gives the buffer that holds a tensor, or null if it is not in memory.
  using FindBuffer = std::function<mlir::Value(mlir::Value)>;

  KernelWriter(kernel::RowsOp rows, FindBuffer findBuffer)
      : rows(rows), row(rows), findBuffer(std::move(findBuffer)) {}

  /// `destination` is null for a check.
  void write(const Task &task, mlir::Value destination);

private:
  /// Along one axis. Inside a concat it is in range only where its guard, if it has one, is true.
  struct Index {
    mlir::Value value, guard;
  };
  using Position = llvm::SmallVector<Index, 3>;
  using Key = std::vector<const void *>;

  static Key keyOf(const void *first, llvm::ArrayRef<Index> position);
  mlir::Value guardOf(llvm::ArrayRef<Index> position);
  mlir::Value flatten(llvm::ArrayRef<Index> position, llvm::ArrayRef<int64_t> shape);

  void writeFrom(const Task &task, mlir::Value destination, Position position);
  /// Loads the element if the tensor is in memory, and otherwise computes it.
  mlir::Value element(mlir::Value tensor, llvm::ArrayRef<Index> position);
  mlir::Value compute(mlir::Operation *op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::RandomOp op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::ReduceOp op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::ViewOp op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::ReshapeOp op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::ConcatOp op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::GatherOp op, llvm::ArrayRef<Index> position);

  kernel::RowsOp rows;
  RowBuilder row;
  FindBuffer findBuffer;
  std::map<Key, mlir::Value> elements;
  /// The flat index that a reshape split into these indices, for when they are joined again.
  std::map<std::pair<Key, std::vector<int64_t>>, mlir::Value> splitFrom;
};

} // namespace evoc::transforms

#endif
