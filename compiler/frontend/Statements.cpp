// Executes the statements of a function or of the generation block.
#include "compiler/frontend/Evaluate.h"
#include "dialects/evo/Origin.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;

namespace evoc::frontend {

static void nameValue(Value value, Span name) {
  Operation *op = value.getDefiningOp();
  if (op && name.is(SourceFile::Kind::User))
    op->setLoc(evo::withVariableName(op->getLoc(), name.text()));
}

static bool isConstant(Context &context, const Object &object) {
  if (const auto *list = object.as<List>())
    return llvm::all_of(list->items, [&](const Object &item) { return isConstant(context, item); });
  const auto *tensor = object.as<Value>();
  return !tensor || context.constants.isConstant(*tensor);
}

Object evaluateDeclared(Context &context, Scope &scope, const Stmt &stmt, const Expr &value) {
  bool atCompileTime = stmt.kind == Stmt::Kind::Const || stmt.kind == Stmt::Kind::Param;
  llvm::SaveAndRestore uncounted(context.phase.evaluations,
                                 atCompileTime ? nullptr : context.phase.evaluations);
  Object object = evaluate(context, scope, value);
  if (stmt.annotation)
    object = conform(context, scope, *stmt.annotation, object,
                     fmt::format("'{}'", stmt.name.text()), /*bindsSizes=*/false);
  if (atCompileTime && !isConstant(context, object))
    context.fail(object.span,
                 fmt::format("the value of '{}' must be known at compile time", stmt.name.text()),
                 "it depends on a param, a state, a draw or gen; write 'let' for such a value");
  return object;
}

void declare(Context &context, Scope &scope, const Stmt &stmt, Object value) {
  if (auto earlier = scope.variables.find(stmt.name.text()); earlier != scope.variables.end())
    context.fail(stmt.name, fmt::format("'{}' is already declared, on line {}", stmt.name.text(),
                                        earlier->second.declared.line()));
  // A named number has a type of its own, and a variable keeps its type for good.
  bool mustBeTensor =
      stmt.kind == Stmt::Kind::Var || (value.as<Literal>() && stmt.kind == Stmt::Kind::Const);
  if (mustBeTensor)
    value.content = toTensor(context, value);
  if (const auto *tensor = value.as<Value>())
    nameValue(*tensor, stmt.name);
  scope.variables[stmt.name.text()] = {std::move(value), stmt.kind, stmt.name};
}

static void assign(Context &context, Scope &scope, const Stmt &stmt) {
  std::string_view name = stmt.name.text();
  if (!scope.find(name))
    context.fail(stmt.name, fmt::format("'{}' is not declared", name),
                 fmt::format("write 'let {} = ...' for a new value", name));
  for (Scope *each = &scope; !each->variables.contains(name); each = each->parent)
    if (each->isFunction)
      context.fail(stmt.name, fmt::format("a function cannot assign to the outer name '{}'", name),
                   "return the new value");
  Variable &variable = *scope.find(name);
  if (variable.kind != Stmt::Kind::Var && variable.kind != Stmt::Kind::State)
    context.fail(stmt.name, fmt::format("'{}' cannot be assigned", name),
                 "only a state or a var can change");

  Object assigned = evaluate(context, scope, stmt.value);
  Value old = *variable.value.as<Value>();
  Value value = toTensorOf(context, assigned, elementTypeOf(old), fmt::format("'{}'", name));
  if (value.getType() != old.getType())
    context.fail(
        assigned.span,
        fmt::format("the shape of '{}' cannot change from {} to {}", name,
                    formatShape(shapeOf(old)), formatShape(shapeOf(value))),
        {}, {{stmt.name, formatShape(shapeOf(old))}, {assigned.span, formatShape(shapeOf(value))}});
  nameValue(value, stmt.name);
  variable.value.content = value;
}

static std::optional<Object> executeIf(Context &context, Scope &scope, const Stmt &stmt) {
  Object condition = evaluate(context, scope, stmt.value);
  if (!isConstant(context, condition))
    context.fail(condition.span, "'if' on a run-time condition is not supported yet",
                 "compute both sides and choose with where(condition, a, b)");
  bool holds = toConstantBool(context, condition, "the condition");
  return execute(context, context.newScope(&scope), holds ? stmt.body : stmt.otherwise);
}

std::optional<Object> execute(Context &context, Scope &scope, ArrayRef<Stmt> statements) {
  for (const Stmt &stmt : statements) {
    switch (stmt.kind) {
    case Stmt::Kind::Const:
    case Stmt::Kind::Let:
    case Stmt::Kind::Var:
    case Stmt::Kind::Function:
      declare(context, scope, stmt, evaluateDeclared(context, scope, stmt, stmt.value));
      break;
    case Stmt::Kind::Assign:
      assign(context, scope, stmt);
      break;
    case Stmt::Kind::Call:
      if (!evaluate(context, scope, stmt.value).isNone())
        context.fail(stmt.value.span, "the result of this call is never used",
                     "a call changes nothing in place; assign its result");
      break;
    case Stmt::Kind::If:
      if (std::optional<Object> returned = executeIf(context, scope, stmt))
        return returned;
      break;
    case Stmt::Kind::Return:
      if (context.calls.empty())
        context.fail(stmt.name, "'return' belongs in a function");
      return evaluate(context, scope, stmt.value);
    default:
      context.fail(stmt.name, "this belongs at the top level of the program");
    }
  }
  return std::nullopt;
}

} // namespace evoc::frontend
