// The ways in which tasks read a value, and how they carry over to the operands of its op.
#ifndef EVOC_COMPILER_TRANSFORMS_FUSION_ACCESSES_H
#define EVOC_COMPILER_TRANSFORMS_FUSION_ACCESSES_H

#include "compiler/transforms/fusion/Tasks.h"

#include <map>

namespace evoc::transforms {

/// The index along one axis, as far as fusion cares.
struct Term {
  /// The innermost loop that it depends on: 0 is the rows, and -1 is none.
  int depth = -1;
  /// 0 for the row's own number. Equal numbers mean the same function of the same counter.
  int64_t form = 0;
  /// Whether it jumps about, as a gather's does.
  bool isScattered = false;
  /// The op that made it what it is.
  mlir::Operation *cause = nullptr;
  /// Whether it is a quotient or remainder of a sweep's counter, so that lanes must gather by it.
  bool isDivided = false;

  bool operator==(const Term &other) const { return depth == other.depth && form == other.form; }
};

using Terms = llvm::SmallVector<Term, 3>;

/// One way in which a task reads a value.
struct Access {
  Task *task;
  Terms terms;
  /// The lengths of the loops around it, down to the innermost that it depends on.
  Shape loops;

  bool operator==(const Access &) const = default;
  int depth() const;
  double trips() const;
  bool isScattered() const;
  bool isDivided() const;
};

class Accesses {
public:
  /// How a task runs over a tensor of that shape, with the axis `rowAxis` as its rows if it has
  /// any.
  Access sweep(Task &task, llvm::ArrayRef<int64_t> shape, std::optional<size_t> rowAxis);

  /// Anywhere in the value.
  void readWhole(Task &task, mlir::Value value, mlir::Operation *cause);
  void read(mlir::Value value, Access access);
  /// For an op whose result is read in that way, and computed on the spot.
  void readOperands(mlir::Operation *op, const Access &access);

  /// Forgets them.
  llvm::SmallVector<Access, 2> take(mlir::Value value) { return std::move(accesses[value]); }

private:
  Term enterLoop(Access &access, int64_t extent, mlir::Operation *cause);
  /// offset + stride * term
  Term derive(Term term, int64_t offset, int64_t stride, mlir::Operation *cause);
  /// Some new function of those terms.
  Term mix(llvm::ArrayRef<Term> from, bool isScattered, mlir::Operation *cause);
  Term gatheredBy(mlir::Value indices, llvm::ArrayRef<Term> position, mlir::Operation *gather);

  llvm::DenseMap<mlir::Value, llvm::SmallVector<Access, 2>> accesses;
  std::map<std::array<int64_t, 3>, int64_t> forms;
  int64_t lastForm = 0;
};

} // namespace evoc::transforms

#endif
