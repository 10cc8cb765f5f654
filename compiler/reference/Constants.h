// Compile-time evaluation. It uses the interpreter, so a `const` and a `param` agree to the bit.
#ifndef EVOC_COMPILER_REFERENCE_CONSTANTS_H
#define EVOC_COMPILER_REFERENCE_CONSTANTS_H

#include "compiler/reference/Interpreter.h"

namespace evoc::reference {

/// Remembers its answers, so no op that it has seen may be erased while it is in use.
class Constants {
public:
  /// The most elements that one step of an evaluation may produce.
  static constexpr int64_t maxElements = int64_t{1} << 24;

  /// Whether the value depends on no param, state, draw or generation number.
  bool isConstant(mlir::Value value) { return peakElements(value).has_value(); }
  /// Null unless the value is constant and within `maxElements`.
  const Array *evaluate(mlir::Value value);

private:
  /// The size of the largest tensor that goes into a constant value.
  std::optional<int64_t> peakElements(mlir::Value value);
  void compute(mlir::Value value);

  llvm::DenseMap<mlir::Value, std::optional<int64_t>> peaks;
  Interpreter interpreter;
};

} // namespace evoc::reference

#endif
