// Carries source lines through LLVM to the assembly or the object file, as debug locations.
#ifndef EVOC_COMPILER_CODEGEN_LINETABLE_H
#define EVOC_COMPILER_CODEGEN_LINETABLE_H

#include "compiler/codegen/Backend.h"

#include <string>
#include <vector>

namespace evoc::codegen {

/// An op has a line for each call that led to it, and a debug location only one. So each set of
/// lines gets a number, which passes for a line.
class LineTable {
public:
  /// Rewrites the locations in functions of the LLVM dialect.
  LineTable(mlir::Operation *root, Output output);

  /// By number.
  const std::vector<mlir::Location> &locations() const { return origins; }

  /// Replaces the assembler's location directives as Output::AnnotatedAssembly describes.
  std::string annotate(llvm::StringRef assembly) const;

private:
  /// By number. 0 is for what has no line.
  std::vector<mlir::Location> origins;
  /// The same for `annotate`.
  std::vector<std::string> marks;
};

} // namespace evoc::codegen

#endif
