// Errors in the user's program. The front end throws one, and catches it at its own boundary.
#ifndef EVOC_COMPILER_FRONTEND_DIAGNOSTIC_H
#define EVOC_COMPILER_FRONTEND_DIAGNOSTIC_H

#include "compiler/frontend/Source.h"

namespace evoc::frontend {

struct Label {
  Span span;
  std::string text;
};

struct Diagnostic {
  Span span;
  std::string message;
  /// What to do about it.
  std::string hint;
  /// Underlined where they share the line of `span`.
  std::vector<Label> labels;
  /// The calls that led here, innermost first.
  std::vector<Label> notes;

  /// With no final newline.
  std::string render(std::string_view kind = "error") const;
};

/// "did you mean 'x'?" for the nearest candidate, or nothing if none is near.
std::string suggestName(std::string_view name, const std::vector<std::string> &candidates);

} // namespace evoc::frontend

#endif
