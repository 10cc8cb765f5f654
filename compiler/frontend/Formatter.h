// Lays out source in the one style. It changes white space alone, and keeps the author's line
// breaks, so the tokens and the statements stay the same.
#ifndef EVOC_COMPILER_FRONTEND_FORMATTER_H
#define EVOC_COMPILER_FRONTEND_FORMATTER_H

#include "compiler/frontend/Source.h"
#include "runtime/support/Error.h"

namespace evoc::frontend {

/// Refuses a file with syntax errors.
Expected<std::string> formatSource(const SourceFile &file);

} // namespace evoc::frontend

#endif
