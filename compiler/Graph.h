// A program that has passed the front end.
#ifndef EVOC_COMPILER_GRAPH_H
#define EVOC_COMPILER_GRAPH_H

#include "dialects/evo/EvoOps.h"
#include "runtime/Program.h"

#include <mlir/IR/BuiltinOps.h>

#include <memory>

namespace evoc {

struct Graph {
  std::unique_ptr<mlir::MLIRContext> context;
  /// Holds one evo.program, as written: no pass has touched it.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  ProgramInfo info;
  /// The text of the user's file; line n is `sourceLines[n - 1]`.
  std::vector<std::string> sourceLines;

  evo::ProgramOp program() const { return *module.get().getOps<evo::ProgramOp>().begin(); }
};

} // namespace evoc

#endif
