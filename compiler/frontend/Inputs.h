// Declares an `input`, which takes its sizes from a file at compile time.
#ifndef EVOC_COMPILER_FRONTEND_INPUTS_H
#define EVOC_COMPILER_FRONTEND_INPUTS_H

#include "compiler/frontend/Context.h"

namespace evoc::frontend {

struct InputOverride {
  /// The FILE[:KEY] of --input, or empty for the declaration's own default.
  std::string source;
  /// As in InputRequest.
  int64_t expectedRows = 0;
};

void declareInput(Context &context, Scope &scope, const Stmt &stmt, const InputOverride &given);

} // namespace evoc::frontend

#endif
