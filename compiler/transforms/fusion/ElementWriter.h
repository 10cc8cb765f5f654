// Writes the code for one element of a tensor: a load if it is in memory, and otherwise all that
// goes into it.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_ELEMENTWRITER_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_ELEMENTWRITER_H

#include "compiler/transforms/fusion/Buffers.h"
#include "compiler/transforms/fusion/RowBuilder.h"

namespace evoc::transforms {

/// Along one axis. Inside a concat it is in range only where its guard, if it has one, is true.
struct Index {
  mlir::Value value, guard;
};
using Position = llvm::SmallVector<Index, 3>;

/// Where a tensor lies, as one kernel sees it.
struct Place {
  mlir::Value buffer;
  /// The axis that the buffer lacks, because it holds only the current row.
  std::optional<size_t> rowAxis;
  /// Which of the buffer's copies of the tensor is meant, if it has one for each row of some maps.
  mlir::Value instance;
};

class ElementWriter {
public:
  ElementWriter(kernel::RowsOp rows, RowBuilder &row, const TaskGraph &graph, Buffers &buffers)
      : rows(rows), row(row), graph(graph), buffers(buffers) {}

  /// Of each slot's memory that is not simply its buffer.
  llvm::DenseMap<Slot *, Place> places;
  /// The kernel's block for each open map's or loop's.
  llvm::DenseMap<mlir::Block *, mlir::Block *> scopes;

  mlir::Value element(mlir::Value tensor, llvm::ArrayRef<Index> position);
  /// Even if the op's result is stored.
  mlir::Value compute(mlir::Operation *op, llvm::ArrayRef<Index> position);
  void remember(mlir::Value tensor, llvm::ArrayRef<Index> position, mlir::Value value);

  Place placeOf(Slot &slot);
  mlir::Value indexOf(const Place &place, llvm::ArrayRef<int64_t> shape,
                      llvm::ArrayRef<Index> position);

private:
  using Key = std::vector<const void *>;

  /// The indices that a reshape made of a flat one, for when they are joined again.
  struct Split {
    llvm::SmallVector<mlir::Value> indices;
    Shape extents;
    mlir::Value flat;
  };

  static Key keyOf(mlir::Value tensor, llvm::ArrayRef<Index> position);
  mlir::Value guardOf(llvm::ArrayRef<Index> position);
  mlir::Value flatten(llvm::ArrayRef<Index> position, llvm::ArrayRef<int64_t> shape);
  mlir::Value load(const Place &place, mlir::Value tensor, llvm::ArrayRef<Index> position);
  mlir::Value reduce(mlir::Operation *op, evo::Reduction kind, int64_t extent,
                     llvm::ArrayRef<Index> position,
                     llvm::function_ref<RowBuilder::Elements(mlir::Value)> body);

  mlir::Value compute(evo::ApplyOp op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::RandomOp op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::ReduceOp op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::DotOp op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::ViewOp op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::ReshapeOp op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::ConcatOp op, llvm::ArrayRef<Index> position);
  mlir::Value compute(evo::GatherOp op, llvm::ArrayRef<Index> position);

  kernel::RowsOp rows;
  RowBuilder &row;
  const TaskGraph &graph;
  Buffers &buffers;
  std::map<Key, mlir::Value> elements;
  /// By the last of the indices.
  llvm::DenseMap<mlir::Value, Split> splits;
};

} // namespace evoc::transforms

#endif
