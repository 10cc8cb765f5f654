// Runs the evo dialect op by op. It defines what a program means, and is never the fast path.
#ifndef EVOC_COMPILER_REFERENCE_INTERPRETER_H
#define EVOC_COMPILER_REFERENCE_INTERPRETER_H

#include "compiler/reference/Array.h"
#include "runtime/executor/ExternHandler.h"

#include <atomic>
#include <map>
#include <optional>
#include <unordered_map>

namespace evoc::reference {

class NanFinder;

class Interpreter {
public:
  uint64_t seed = 0;
  uint32_t generation = 0;
  std::vector<Array> params;
  /// May be null if the program calls none.
  ExternHandler *externs = nullptr;
  /// May be null.
  NanFinder *nans = nullptr;
  /// That of an external call, or of the finder. Nothing more is computed after it.
  std::optional<Error> failure;

  /// The last value of each track, by number.
  std::map<uint32_t, Tensor> tracks;
  /// The lowest check that has held.
  std::optional<uint32_t> haltedBy;

  /// Roughly, the elements that may still be computed. Once it is negative, or `abandoned` is set,
  /// loops and maps end early and the values mean nothing.
  int64_t workLeft = INT64_MAX;
  const std::atomic<bool> *abandoned = nullptr;
  bool isCutShort() const { return workLeft < 0 || failure || (abandoned && *abandoned); }

  /// Returns the operands of the block's terminator.
  std::vector<Array> run(mlir::Block &block, std::vector<Array> arguments);
  /// Needs the values of the op's operands.
  void run(mlir::Operation *op);

  void forget(mlir::Value value) { values.erase(value.getImpl()); }
  bool knows(mlir::Value value) const { return values.contains(value.getImpl()); }
  const Array &valueOf(mlir::Value value) const { return values.at(value.getImpl()); }

private:
  Array compute(evo::ConstantOp op);
  Array compute(evo::IotaOp op);
  Array compute(evo::RandomOp op);
  Array compute(evo::ApplyOp op);
  Array compute(evo::ReduceOp op);
  Array compute(evo::ScanOp op);
  Array compute(evo::SortOp op);
  Array compute(evo::TopKOp op);
  Array compute(evo::FrontsOp op);
  Array compute(evo::ExternOp op);
  Array compute(evo::ViewOp op);
  Array compute(evo::ConcatOp op);
  Array compute(evo::GatherOp op);
  Array compute(evo::DotOp op);
  Array compute(evo::ScatterOp op);
  std::vector<Array> runRegion(mlir::Operation *op);
  /// One row or pass of the op.
  std::vector<Array> runBody(mlir::Operation *op, int64_t index, std::vector<Array> arguments);
  void keep(mlir::Operation *op, mlir::Value value, Array elements);
  std::vector<Array> runRows(mlir::Operation *op, int64_t rows);
  /// Where in the source the part begins that the indices pick at `position`, in such parts.
  int64_t placeOf(mlir::Value source, mlir::ValueRange indices, int64_t position) const;
  std::vector<Array> operandsOf(mlir::Operation *op) const;

  // Not a DenseMap: references into it must survive insertions.
  std::unordered_map<const void *, Array> values;
};

} // namespace evoc::reference

#endif
