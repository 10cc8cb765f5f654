// The road that both targets share: from MLIR's upstream dialects through LLVM to machine code.
#ifndef EVOC_COMPILER_CODEGEN_BACKEND_H
#define EVOC_COMPILER_CODEGEN_BACKEND_H

#include "runtime/support/Error.h"

#include <llvm/ADT/FunctionExtras.h>
#include <mlir/IR/BuiltinOps.h>

namespace evoc::codegen {

struct Machine {
  std::string triple, cpu, features;
  /// Whether LLVM should spend as little time as it can.
  bool isHasty = false;
  /// Given to every function.
  std::vector<std::pair<std::string, std::string>> attributes;
};

enum class Output {
  LlvmIr,
  Assembly,
  /// The same instructions. A line of `originMark` and numbers gives the source lines of those
  /// that follow it.
  AnnotatedAssembly,
  Object,
};

constexpr std::string_view originMark = "@lines";

/// An empty module, in a context that has the dialects that the emitters use.
mlir::OwningOpRef<mlir::ModuleOp> createModule(mlir::MLIRContext &context);

/// LLVM's part of the work. It needs nothing of MLIR's, so any thread may call it, once.
using LlvmJob = llvm::unique_function<Expected<std::string>()>;

/// `module` holds functions, or one gpu.module of them. It is lowered in place. With `locations`,
/// an object file gets a table of lines, each of which is a number in that list.
LlvmJob translateModule(mlir::ModuleOp module, const Machine &machine, Output output,
                        std::vector<mlir::Location> *locations = nullptr);

} // namespace evoc::codegen

#endif
