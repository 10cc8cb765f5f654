// Finds the values that make a check hold, by the comparisons in its condition.
#ifndef EVOC_COMPILER_FRONTEND_WITNESSES_H
#define EVOC_COMPILER_FRONTEND_WITNESSES_H

#include "compiler/frontend/Context.h"

namespace evoc::frontend {

struct Witness {
  /// A vector of indices: those of the first element that is true. Null for a scalar.
  mlir::Value position;
  /// The scalars that are compared there, each with what to call it.
  std::vector<std::pair<std::string, mlir::Value>> values;
};

Witness findWitness(Context &context, Span span, mlir::Value fault);

} // namespace evoc::frontend

#endif
