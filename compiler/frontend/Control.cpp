// Executes statements in order, through branches and loops.
#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Regions.h"
#include "compiler/frontend/Untyped.h"
#include "compiler/numerics/Layout.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;

namespace evoc::frontend {
namespace {

using Kind = Stmt::Kind;
using Variables = llvm::SetVector<Variable *>;

/// The statements of a function that follow the current block.
struct Rest {
  Scope *scope;
  ArrayRef<Stmt> statements;
  DrawScope *draws;
  const Rest *next;
};

const Stmt *findReturn(ArrayRef<Stmt> statements) {
  for (const Stmt &stmt : statements) {
    if (stmt.kind == Kind::Return)
      return &stmt;
    for (const std::vector<Stmt> *block : {&stmt.body, &stmt.otherwise})
      if (const Stmt *found = findReturn(*block))
        return found;
  }
  return nullptr;
}

void addAssigned(Scope &scope, ArrayRef<Stmt> statements, Variables &variables) {
  for (const Stmt &stmt : statements) {
    Variable *variable = stmt.kind == Kind::Assign ? scope.find(stmt.name.text()) : nullptr;
    if (variable && (variable->kind == Kind::Var || variable->kind == Kind::State))
      variables.insert(variable);
    addAssigned(scope, stmt.body, variables);
    addAssigned(scope, stmt.otherwise, variables);
  }
}

class Executor {
public:
  explicit Executor(Context &context) : context(context) {}

  std::optional<Object> run(Scope &scope, ArrayRef<Stmt> statements, const Rest *after) {
    for (auto [number, stmt] : llvm::enumerate(statements)) {
      context.countStep(stmt.name);
      Rest rest{&scope, statements.drop_front(number + 1), context.place.draws, after};
      if (std::optional<Object> returned = run(scope, stmt, rest))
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
      runLoop(scope, stmt);
      break;
    case Kind::WithSeed:
      return runWithSeed(scope, stmt, rest);
    case Kind::Return:
      if (context.calls.empty())
        context.fail(stmt.name, "'return' belongs in a function");
      return evaluate(context, scope, stmt.value);
    default:
      context.fail(stmt.name, "this belongs at the top level of the program");
    }
    return std::nullopt;
  }

  Value evaluateScalar(Scope &scope, const Expr &expr, Type element, std::string_view what) {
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

  Value evaluateCondition(Scope &scope, const Stmt &stmt) {
    return evaluateScalar(scope, stmt.value, context.builder.getI1Type(), "the condition");
  }

  /// Runs a block and then, unless that returns, all that is left of the function.
  Object finish(Scope &scope, ArrayRef<Stmt> block, const Rest *rest, Span keyword) {
    llvm::SaveAndRestore restore(context.place.draws);
    std::optional<Object> returned = run(context.newScope(&scope), block, rest);
    for (; !returned && rest; rest = rest->next) {
      context.place.draws = rest->draws;
      returned = run(context.newScope(rest->scope), rest->statements, rest->next);
    }
    if (!returned || returned->isNone())
      context.fail(keyword, "one way through this 'if' returns a value, and the other does not");
    return *returned;
  }

  Object runReturningIf(Scope &scope, const Stmt &stmt, ArrayRef<Value> conditions,
                        const Rest &rest) {
    Variables variables;
    addAssigned(scope, stmt, variables);
    for (const Rest *each = &rest; each; each = each->next)
      addAssigned(*each->scope, each->statements, variables);
    SmallVector<Object, 2> results;
    for (auto [block, condition] : llvm::zip(std::array{&stmt.body, &stmt.otherwise}, conditions)) {
      Loop branch(context, stmt.name, Loop::Kind::Branch, variables.getArrayRef());
      Object result = finish(scope, *block, &rest, stmt.name);
      // A number as written, or a constant, can still take the type of the other side.
      const auto *tensor = result.as<Value>();
      const bool isConstant =
          tensor && elementTypeOf(*tensor).isF32() && isUntyped(context, *tensor);
      const bool isMadeHere = !result.as<Literal>() && !isConstant;
      if (isMadeHere)
        result = toRunTime(context, result);
      SmallVector<Value> outputs =
          branch.close(condition, isMadeHere ? tensorsOf(result) : SmallVector<Value>());
      if (isMadeHere)
        replaceTensors(result, [next = outputs.begin()](Value) mutable { return *next++; });
      else if (isConstant)
        result.content = context.reach(stmt.name, *tensor);
      results.push_back(std::move(result));
    }
    return choose(context, stmt.name, {conditions[0], stmt.value.span}, results[0], results[1]);
  }

  std::optional<Object> runIf(Scope &scope, const Stmt &stmt, const Rest &rest) {
    Value condition = evaluateCondition(scope, stmt);
    if (context.constants.isConstant(condition)) {
      bool holds = toConstantBool(context, {condition, stmt.value.span}, "the condition");
      return run(context.newScope(&scope), holds ? stmt.body : stmt.otherwise, &rest);
    }
    std::array conditions{condition, context.at(stmt.name).apply(evo::Fn::Not, condition)};
    if (findReturn(stmt))
      return runReturningIf(scope, stmt, conditions, rest);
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

  void runLoop(Scope &scope, const Stmt &stmt) {
    if (const Stmt *found = findReturn(stmt.body))
      context.fail(found->name, "'return' cannot stand inside a loop",
                   "keep the result in a var, and end the loop through its condition");
    Variables variables;
    addAssigned(scope, stmt.body, variables);
    Scope &inner = context.newScope(&scope);
    if (stmt.kind == Kind::While) {
      Value entry = evaluateCondition(scope, stmt);
      Loop loop(context, stmt.name, Loop::Kind::Open, variables.getArrayRef());
      run(inner, stmt.body, nullptr);
      loop.close({entry, evaluateCondition(scope, stmt)});
      return;
    }
    Value first =
        evaluateScalar(scope, stmt.value, context.builder.getI32Type(), "the start of a range");
    Value end =
        evaluateScalar(scope, stmt.other, context.builder.getI32Type(), "the end of a range");
    Loop loop(context, stmt.name, Loop::Kind::Counted, variables.getArrayRef());
    inner.variables[stmt.name.text()] = {{loop.counter(), stmt.name}, Kind::Let, stmt.name};
    run(inner, stmt.body, nullptr);
    loop.close({first, end});
  }

  std::optional<Object> runWithSeed(Scope &scope, const Stmt &stmt, const Rest &rest) {
    DrawScope draws{.key =
                        evaluateScalar(scope, stmt.value, context.builder.getI64Type(), "a seed"),
                    .generation = context.at(stmt.name).intConstant(numerics::seededGeneration),
                    .isCommon = true};
    llvm::SaveAndRestore inside(context.place.draws, &draws);
    return run(context.newScope(&scope), stmt.body, &rest);
  }

  Context &context;
};

} // namespace

std::optional<Object> execute(Context &context, Scope &scope, ArrayRef<Stmt> statements) {
  return Executor(context).run(scope, statements, nullptr);
}

} // namespace evoc::frontend
