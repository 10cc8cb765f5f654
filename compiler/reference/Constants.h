// Compile-time evaluation. It uses the interpreter, so a `const` and a `param` agree to the bit.
#ifndef EVOC_COMPILER_REFERENCE_CONSTANTS_H
#define EVOC_COMPILER_REFERENCE_CONSTANTS_H

#include "compiler/reference/Interpreter.h"

namespace evoc::reference {

/// Remembers its answers, so no op that it has seen may be erased while it is in use.
class Constants {
public:
  /// Whether the value depends on no param, state, draw or generation number.
  bool isConstant(mlir::Value value) { return peakElements(value).has_value(); }

  /// For a value that must be known. Null if it is not constant, if a tensor that goes into it has
  /// more than 2^24 elements, or once all such values together have taken 2^28 operations.
  const Array *evaluate(mlir::Value value) { return evaluate(value, 1 << 24, neededWorkLeft); }

  /// For a value that could as well be computed at run time: null unless it is quickly found.
  const Array *evaluateIfQuick(mlir::Value value) {
    return evaluate(value, 1 << 12, spareWorkLeft);
  }

private:
  const Array *evaluate(mlir::Value value, int64_t mostElements, int64_t &workLeft);
  /// The size of the largest tensor that goes into a constant value.
  std::optional<int64_t> peakElements(mlir::Value value);
  bool compute(mlir::Value value);

  llvm::DenseMap<mlir::Operation *, std::optional<int64_t>> peaks;
  Interpreter interpreter;
  int64_t neededWorkLeft = 1 << 28, spareWorkLeft = 1 << 25;
};

} // namespace evoc::reference

#endif
