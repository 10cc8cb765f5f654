// What every part of the front end shares while it builds the graph: where ops go, which calls
// are open, which draw comes next, and how to report an error.
#ifndef EVOC_COMPILER_FRONTEND_CONTEXT_H
#define EVOC_COMPILER_FRONTEND_CONTEXT_H

#include "compiler/frontend/Diagnostic.h"
#include "compiler/frontend/Object.h"
#include "compiler/reference/Constants.h"
#include "dialects/evo/GraphBuilder.h"
#include "runtime/Program.h"

#include <fmt/format.h>

#include <deque>

namespace evoc::frontend {

/// Numbers the draws under one key: a phase's, or one row's in an objective.
struct DrawScope {
  /// For an objective: the enclosing scope, and the body of its evo.evaluate.
  DrawScope *outer = nullptr;
  mlir::Block *body = nullptr;
  /// Made at the first draw, so that an objective with none takes no site.
  mlir::Value key;
  uint32_t nextSite = 0;
};

/// Initialisation, the generation block, or the tracks and stop conditions.
struct Phase {
  mlir::Value generation;
  /// Null where nothing may draw.
  DrawScope *draws = nullptr;
  /// Null where objective calls are not counted.
  uint64_t *evaluations = nullptr;
  bool inObjective = false;
};

struct OpenCall {
  const FunctionDef *function;
  Span span;
  /// The location of everything inside, as seen from the top of the program.
  mlir::Location caller;
};

class Context {
public:
  explicit Context(mlir::MLIRContext &context) : builder(&context) {}

  mlir::OpBuilder builder;
  reference::Constants constants;
  ProgramInfo info;
  Phase phase;
  std::vector<OpenCall> calls;
  std::vector<evo::CheckOp> checks;

  /// Lives as long as the context.
  Scope &newScope(Scope *parent, bool isFunction = false) {
    return scopes.emplace_back(Scope{parent, isFunction, {}});
  }

  /// `label` names a call that plays a role.
  mlir::Location locate(Span span, const std::string &label = {});
  evo::GraphBuilder at(Span span) { return {builder, locate(span)}; }

  /// A place in the library is reported at the user's call.
  [[noreturn]] void fail(Span span, std::string message, std::string hint = {},
                         std::vector<Label> labels = {}) const;

  /// Makes it an error for any element of `fault` to be true: now if that is known now, and
  /// otherwise at run time.
  void forbid(Span span, mlir::Value fault, const std::string &message);
  void stopWhen(Span span, mlir::Value condition);

  /// Takes the next site.
  mlir::Value draw(Span span, evo::Distribution distribution, llvm::ArrayRef<int64_t> shape);

  /// Refuses a program that inlining has made too large.
  void countStep(Span span);

private:
  Span userSpan(Span span) const;
  void addCheck(Span span, mlir::Value condition, const std::string &message, bool isStop);
  mlir::Value keyOf(DrawScope &scope, Span span);

  std::deque<Scope> scopes;
  int64_t steps = 0;
};

} // namespace evoc::frontend

#endif
