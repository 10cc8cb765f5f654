#include "compiler/frontend/Control.h"

#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/Loops.h"
#include "compiler/frontend/Recovery.h"
#include "compiler/numerics/Layout.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;

namespace evoc::frontend {
namespace {

using Kind = Stmt::Kind;

/// The statements of a function that follow the current block.
struct Rest {
  Scope *scope;
  ArrayRef<Stmt> statements;
  DrawScope *draws;
  const Rest *next;
};

class Executor {
public:
  explicit Executor(Context &context) : context(context) {}

  std::optional<Object> run(Scope &scope, ArrayRef<Stmt> statements, const Rest *after) {
    for (auto [number, stmt] : llvm::enumerate(statements)) {
      context.countStep(stmt.name.file ? stmt.name : stmt.span);
      Rest rest{&scope, statements.drop_front(number + 1), context.place.draws, after};
      std::optional<Object> returned;
      attempt(context, scope, stmt, [&] { returned = run(scope, stmt, rest); });
      if (returned)
        return returned;
    }
    return std::nullopt;
  }

private:
  std::optional<Object> run(Scope &scope, const Stmt &stmt, const Rest &rest) {
    switch (stmt.kind) {
    case Kind::Const:
    case Kind::Let:
    case Kind::Var:
    case Kind::Function:
      declare(context, scope, stmt, evaluateDeclared(context, scope, stmt, stmt.value));
      break;
    case Kind::Assign:
      assign(context, scope, stmt);
      break;
    case Kind::Call:
      if (!evaluate(context, scope, stmt.value).isNone())
        context.fail(stmt.value.span, "the result of this call is never used",
                     "a call changes nothing in place; assign its result");
      break;
    case Kind::If:
      return runIf(scope, stmt, rest);
    case Kind::For:
    case Kind::While:
      return goOnAfter(runLoop(context, scope, stmt), scope, stmt, rest);
    case Kind::WithSeed: {
      DrawScope draws = seededDraws(context, scope, stmt);
      llvm::SaveAndRestore inside(context.place.draws, &draws);
      return run(context.newScope(&scope), stmt.body, &rest);
    }
    case Kind::Return:
      return evaluateReturn(context, scope, stmt);
    case Kind::Break:
    case Kind::Continue:
      context.fail(stmt.name, fmt::format("'{}' belongs in a loop", stmt.name.text()),
                   context.calls.empty() ? "to end the run, write 'stop when'" : "");
    case Kind::Broken:
      throw Diagnostic{stmt.span};
    default:
      context.fail(stmt.name, "this belongs at the top level of the program");
    }
    return std::nullopt;
  }

  /// Runs a block and then, unless that returns, all that is left of the function.
  Object finish(Scope &scope, ArrayRef<Stmt> block, const Rest *rest, const Stmt &stmt) {
    llvm::SaveAndRestore restore(context.place.draws);
    std::optional<Object> returned = run(context.newScope(&scope), block, rest);
    for (; !returned && rest; rest = rest->next) {
      context.place.draws = rest->draws;
      returned = run(context.newScope(rest->scope), rest->statements, rest->next);
    }
    if (!returned || returned->isNone())
      context.fail(stmt.name,
                   stmt.kind == Kind::If
                       ? "one way through this 'if' returns a value, and the other does not"
                       : "this loop may end without a 'return', and none follows it");
    return *returned;
  }

  /// What `finish` gives where the condition holds.
  Object finishIf(Value condition, Scope &scope, const Stmt &stmt, ArrayRef<Stmt> block,
                  const Rest &rest) {
    Variables variables;
    addAssigned(scope, stmt, variables);
    for (const Rest *each = &rest; each; each = each->next)
      addAssigned(*each->scope, each->statements, variables);
    Loop branch(context, stmt.name, Loop::Kind::Branch, variables.getArrayRef());
    const Jumps jumps{.result = finish(scope, block, &rest, stmt)};
    return *carryOut(context, stmt.name, branch, condition, jumps).result;
  }

  std::optional<Object> goOnAfter(const Jumps &jumps, Scope &scope, const Stmt &loop,
                                  const Rest &rest) {
    if (!jumps.result || isSure(context, jumps.returns))
      return jumps.result;
    Value goesOn = context.at(loop.name).apply(evo::Fn::Not, jumps.returns);
    return choose(context, loop.name, {jumps.returns, loop.name}, *jumps.result,
                  finishIf(goesOn, scope, loop, {}, rest));
  }

  std::optional<Object> runIf(Scope &scope, const Stmt &stmt, const Rest &rest) {
    Value condition = evaluateCondition(context, scope, stmt);
    if (context.constants.isConstant(condition)) {
      bool holds = toConstantBool(context, {condition, stmt.value.span}, "the condition");
      return run(context.newScope(&scope), holds ? stmt.body : stmt.otherwise, &rest);
    }
    std::array conditions{condition, context.at(stmt.name).apply(evo::Fn::Not, condition)};
    if (findReturn(stmt)) {
      const Object taken = finishIf(conditions[0], scope, stmt, stmt.body, rest);
      return choose(context, stmt.name, {condition, stmt.value.span}, taken,
                    finishIf(conditions[1], scope, stmt, stmt.otherwise, rest));
    }
    for (auto [block, taken] : llvm::zip(std::array{&stmt.body, &stmt.otherwise}, conditions)) {
      if (block->empty())
        continue;
      Variables variables;
      addAssigned(scope, *block, variables);
      Loop branch(context, stmt.name, Loop::Kind::Branch, variables.getArrayRef());
      run(context.newScope(&scope), *block, nullptr);
      branch.close(taken);
    }
    return std::nullopt;
  }

  Context &context;
};

} // namespace

void addAssigned(Scope &scope, ArrayRef<Stmt> statements, Variables &variables) {
  for (const Stmt &stmt : statements) {
    Variable *variable = stmt.kind == Kind::Assign ? scope.find(stmt.name.text()) : nullptr;
    if (variable && (variable->kind == Kind::Var || variable->kind == Kind::State))
      variables.insert(variable);
    addAssigned(scope, stmt.body, variables);
    addAssigned(scope, stmt.otherwise, variables);
  }
}

Value evaluateScalar(Context &context, Scope &scope, const Expr &expr, Type element,
                     std::string_view what) {
  Object object = evaluate(context, scope, expr);
  Value value = toTensorOf(context, object, element, what);
  if (rankOf(value) > 0)
    context.fail(object.span,
                 fmt::format("{} must be one {}, but this is {}", what,
                             formatElement(context, element), describe(context, {value})),
                 element.isInteger(1)
                     ? "write any(...) or all(...), or choose for each element with where(...)"
                     : "");
  return value;
}

Value evaluateCondition(Context &context, Scope &scope, const Stmt &stmt) {
  return evaluateScalar(context, scope, stmt.value, context.builder.getI1Type(), "the condition");
}

Object evaluateReturn(Context &context, Scope &scope, const Stmt &stmt) {
  if (context.calls.empty())
    context.fail(stmt.name, "'return' belongs in a function");
  return evaluate(context, scope, stmt.value);
}

DrawScope seededDraws(Context &context, Scope &scope, const Stmt &stmt) {
  return drawsOfSeed(
      context, stmt.name,
      evaluateScalar(context, scope, stmt.value, context.builder.getI64Type(), "a seed"));
}

DrawScope drawsOfSeed(Context &context, Span span, Value seed) {
  return {.key = seed,
          .generation = context.at(span).intConstant(numerics::seededGeneration),
          .isCommon = true};
}

std::optional<Object> execute(Context &context, Scope &scope, ArrayRef<Stmt> statements) {
  return Executor(context).run(scope, statements, nullptr);
}

} // namespace evoc::frontend
