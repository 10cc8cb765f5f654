// Errors in the user's program. The front end throws one, and catches it at its own boundary.
#ifndef EVOC_COMPILER_FRONTEND_DIAGNOSTIC_H
#define EVOC_COMPILER_FRONTEND_DIAGNOSTIC_H

#include "compiler/frontend/Source.h"
#include "runtime/support/Error.h"

#include <span>

namespace evoc::frontend {

struct Label {
  Span span;
  std::string text;
};

struct Diagnostic {
  Span span;
  /// Empty if it only follows from an earlier error, and is not to be shown.
  std::string message;
  /// What to do about it.
  std::string hint;
  /// Underlined where they share the line of `span`.
  std::vector<Label> labels;
  /// The calls that led here, innermost first.
  std::vector<Label> notes;

  bool repeats(const Diagnostic &other) const {
    return span.contains(other.span) && span.begin == other.span.begin && message == other.message;
  }
  /// With no final newline.
  std::string render(std::string_view kind = "error") const;
  Remark toRemark(std::string_view kind = "error") const;
};

/// No more are looked for.
constexpr size_t mostErrors = 20;

/// Of one or more.
tl::unexpected<Error> toError(std::span<const Diagnostic> errors);

/// "did you mean 'x'?" for the nearest candidate, or nothing if none is near.
std::string suggestName(std::string_view name, const std::vector<std::string> &candidates);

} // namespace evoc::frontend

#endif
