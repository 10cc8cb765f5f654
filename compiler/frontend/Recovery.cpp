#include "compiler/frontend/Recovery.h"

#include "compiler/frontend/Control.h"

using namespace mlir;

namespace evoc::frontend {

static void breakNames(Scope &scope, const Stmt &stmt) {
  using Kind = Stmt::Kind;
  auto breakName = [&](Span name) {
    scope.variables.try_emplace(name.text(), Variable{.declared = name, .isBroken = true});
  };
  if (stmt.name.file &&
      llvm::is_contained({Kind::Const, Kind::Param, Kind::State, Kind::Let, Kind::Var,
                          Kind::Function, Kind::Track, Kind::Import, Kind::Input, Kind::Broken},
                         stmt.kind))
    breakName(stmt.name);
  if (stmt.kind == Kind::Input)
    walkExprs(*stmt.annotation, [&](const Expr &size) {
      if (size.kind == Expr::Kind::Name)
        breakName(size.token);
    });
}

/// A function cannot go on without what it returns, nor after an error that is its caller's.
static bool canDoWithout(const Stmt &stmt, const Diagnostic &error) {
  return stmt.kind != Stmt::Kind::Broken && !findReturn(stmt) && stmt.span.contains(error.span);
}

void noteError(Context &context, const Diagnostic &error) {
  if (!error.message.empty() &&
      llvm::none_of(context.errors, [&](const Diagnostic &old) { return old.repeats(error); }))
    context.errors.push_back(error);
}

void attempt(Context &context, Scope &scope, const Stmt &stmt, function_ref<void()> work) {
  if (!stmt.span.is(SourceFile::Kind::User))
    return work();
  const Place place = context.place;
  const size_t calls = context.calls.size();
  Block *block = context.builder.getInsertionBlock();
  Variables variables;
  addAssigned(scope, stmt, variables);
  const auto before = llvm::map_to_vector(variables, [](Variable *each) { return each->value; });
  try {
    work();
  } catch (const Diagnostic &error) {
    if (context.givesUp || context.errors.size() + 1 >= mostErrors ||
        (calls > 0 && !canDoWithout(stmt, error)))
      throw;
    noteError(context, error);
    // Caches know its ops by their addresses, so it is not erased.
    if (Block *inner = context.builder.getInsertionBlock(); inner != block)
      block->findAncestorOpInBlock(*inner->getParentOp())
          ->moveBefore(&context.debris, context.debris.end());
    context.builder.setInsertionPointToEnd(block);
    context.place = place;
    context.calls.erase(context.calls.begin() + calls, context.calls.end());
    for (auto [variable, value] : llvm::zip(variables, before))
      variable->value = value;
    breakNames(scope, stmt);
  }
}

} // namespace evoc::frontend
