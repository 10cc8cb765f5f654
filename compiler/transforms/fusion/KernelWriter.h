// The last step of fusion: writes the loops and stores of a kernel, task by task.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_KERNELWRITER_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_KERNELWRITER_H

#include "compiler/transforms/fusion/ElementWriter.h"

namespace evoc::transforms {

class KernelWriter {
public:
  KernelWriter(kernel::RowsOp rows, const TaskGraph &graph, Buffers &buffers)
      : rows(rows), row(rows), elements(rows, row, graph, buffers), buffers(buffers),
        instance(rows.getBody()->getArgument(0)), instances(rows.getCount()) {}

  void write(llvm::ArrayRef<Task *> tasks);

private:
  using Visit = llvm::function_ref<void(llvm::ArrayRef<Index>)>;

  /// Gives a slot memory of the kernel's own, if it is small and nothing else needs it.
  void choosePlace(Slot &slot);
  /// Sweeps over the axes of `shape` that `position` has no index for.
  void forEach(llvm::ArrayRef<int64_t> shape, Position position, bool isOrdered, Visit visit);
  void store(Slot &slot, llvm::ArrayRef<Index> position, mlir::Value value);
  void writeElements(const Task &task);
  void writeScatter(const Task &task);
  void writeSort(const Task &task);
  void writeLoop(const Task &task);
  void writeMap(const Task &task);
  void writeBody(const Task &task);
  /// Whether the task's rows are the kernel's.
  bool takesRows() { return rows.getCount() > 1 && !mapRow; }

  kernel::RowsOp rows;
  RowBuilder row;
  ElementWriter elements;
  Buffers &buffers;
  /// The row of the innermost open map; and of all the open ones together, with their count.
  mlir::Value mapRow, instance;
  int64_t instances;
  int64_t localBytes = 0;
};

} // namespace evoc::transforms

#endif
