// Declarations and assignments.
#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Records.h"
#include "compiler/frontend/Untyped.h"
#include "dialects/evo/Origin.h"

#include <llvm/Support/Path.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;

namespace evoc::frontend {

/// A variable of a module is named as "de:trials", until the user names the value.
static void nameTensors(const Object &object, Span name) {
  const bool isInModule = name.is(SourceFile::Kind::Imported) ||
                          (name.is(SourceFile::Kind::Library) && !name.isInCore());
  if ((!name.is(SourceFile::Kind::User) && !isInModule) ||
      (!object.as<Value>() && !object.as<Record>()))
    return;
  const std::string prefix = isInModule ? llvm::sys::path::stem(name.file->path()).str() + ':' : "";
  for (const auto &[fullName, tensor] : namedTensorsOf(object, prefix + std::string(name.text()))) {
    if (Operation *op = tensor.getDefiningOp()) {
      const bool yields = !isInModule && evo::variableNameOf(op->getLoc()).contains(':');
      op->setLoc(evo::withVariableName(
          yields ? evo::withoutVariableName(op->getLoc()) : op->getLoc(), fullName));
    }
  }
}

Object evaluateDeclared(Context &context, Scope &scope, const Stmt &stmt, const Expr &value) {
  bool atCompileTime = stmt.kind == Stmt::Kind::Const || stmt.kind == Stmt::Kind::Param;
  llvm::SaveAndRestore uncounted(context.place.countsEvaluations,
                                 context.place.countsEvaluations && !atCompileTime);
  llvm::SaveAndRestore inConst(context.isInConst, context.isInConst || atCompileTime);
  Object object = evaluate(context, scope, value);
  if (stmt.annotation)
    object = conform(context, scope, *stmt.annotation, object,
                     fmt::format("'{}'", stmt.name.text()), /*bindsSizes=*/false);
  if (atCompileTime && !isConstant(context, object))
    context.fail(
        object.span,
        fmt::format("the value of '{}' must be known at compile time", stmt.name.text()),
        "it depends on a param, a state, a draw, an extern or gen; write 'let' for such a value");
  return object;
}

/// Whether an int or a real holds it, if only roughly.
static bool fitsOwnType(const Context &context, const Literal &literal) {
  if (literal.isInteger)
    return literal.whole && llvm::isInt<32>(*literal.whole);
  const auto narrow = static_cast<float>(literal.value);
  return context.real.isF64() || !std::isnormal(literal.value) ||
         (narrow != 0 && std::isfinite(narrow));
}

static void fixTypes(Context &context, Object &variable) {
  replaceTensors(variable, [&](Value tensor) {
    Value fixed = fixType(context, tensor);
    context.origins[fixed].isVariable = true;
    return fixed;
  });
}

void declare(Context &context, Scope &scope, const Stmt &stmt, Object value) {
  if (auto earlier = scope.variables.find(stmt.name.text());
      earlier != scope.variables.end() && !earlier->second.isBroken)
    context.fail(stmt.name, fmt::format("'{}' is already declared, on line {}", stmt.name.text(),
                                        earlier->second.declared.line()));
  const auto *literal = value.as<Literal>();
  if (stmt.kind == Stmt::Kind::Var || stmt.kind == Stmt::Kind::State ||
      stmt.kind == Stmt::Kind::Track) {
    value = toRunTime(context, value);
    fixTypes(context, value);
  } else if (stmt.kind == Stmt::Kind::Const && literal && fitsOwnType(context, *literal)) {
    // As an exponent, it must give the bits that a param would.
    value = toRunTime(context, value);
  } else if (stmt.kind == Stmt::Kind::Const && literal && literal->isInteger && literal->whole) {
    value.content = toTensor(context, value, context.builder.getI64Type());
  }
  nameTensors(value, stmt.name);
  sketch(context, stmt.name, value);
  scope.variables[stmt.name.text()] = {std::move(value), stmt.kind, stmt.name};
}

std::vector<std::pair<std::string, Value>> declareRunTime(Context &context, Scope &scope,
                                                          Scope &view, const Stmt &stmt) {
  Object value = toRunTime(context, evaluateDeclared(context, view, stmt, stmt.value));
  declare(context, scope, stmt, {value.content, stmt.name});
  return namedTensorsOf(value, std::string(stmt.name.text()));
}

/// `value` in the types and shapes of `old`.
static Object replaceWhole(Context &context, const Expr &target, const Object &old,
                           const Object &value) {
  return combineFields(
      context, {old, value}, [&](ArrayRef<Object> sides, const std::string &field) {
        std::string name = fmt::format("'{}{}'", target.span.text(), field);
        Value before = *sides[0].as<Value>();
        Value after =
            toTensorOf(context, sides[1], elementTypeOf(before), name,
                       "to hold fractions, start it as a real, as in 1.0; int(x) drops them");
        std::string from = formatShape(shapeOf(before)), to = formatShape(shapeOf(after));
        if (after.getType() != before.getType())
          context.fail(value.span,
                       fmt::format("the shape of {} cannot change from {} to {}", name, from, to),
                       {}, {{target.span, from}, {value.span, to}});
        return after;
      });
}

/// What an assignment puts in the place of `old`.
static Object updated(Context &context, const Stmt &stmt, Object old, const Object &value) {
  old.span = stmt.other.span;
  Object result =
      applyWithoutWrapping(context, *stmt.update, {old, value}, [&](ArrayRef<Object> sides) {
        return Object{applyBinary(context, *stmt.update, sides[0], sides[1])};
      });
  result.span = value.span;
  return result;
}

/// `old` with a part replaced. `path` leads from it to that part, by fields and indices.
static Object replacePart(Context &context, Scope &scope, const Stmt &stmt, Object old,
                          ArrayRef<const Expr *> path, const Object &value, bool isIndexed) {
  const Expr &step = *path.front();
  if (step.kind == Expr::Kind::Index) {
    std::vector<Subscript> subscripts = evaluateSubscripts(context, scope, step);
    auto read = [&] { return applySubscripts(context, step.span, old, subscripts); };
    Object part = path.size() > 1 ? replacePart(context, scope, stmt, read(), path.drop_front(),
                                                value, /*isIndexed=*/true)
                  : stmt.update   ? updated(context, stmt, read(), value)
                                  : value;
    part.span = value.span;
    return assignSubscripts(context, step.span, old, subscripts, part);
  }
  Object *part = &old;
  if (step.kind == Expr::Kind::Member) {
    auto *record = std::get_if<Record>(&old.content);
    if (!record)
      context.fail(step.token, fmt::format("{} has no fields", describe(context, old)));
    Field &field = fieldOf(context, *record, step.token);
    if (field.isStatic)
      context.fail(step.token, fmt::format("the field '{}' cannot be assigned", field.name),
                   "functions and const fields belong to a record's type");
    part = &field.value;
  }
  part->span = step.span;
  sketch(context, step.token, *part);
  if (path.size() > 1) {
    *part = replacePart(context, scope, stmt, *part, path.drop_front(), value, isIndexed);
    return old;
  }
  const Object fresh = stmt.update ? updated(context, stmt, *part, value) : value;
  *part = isIndexed ? assignSubscripts(context, step.span, *part, {}, fresh)
                    : replaceWhole(context, step, *part, fresh);
  return old;
}

void assign(Context &context, Scope &scope, const Stmt &stmt) {
  std::string_view name = stmt.name.text();
  if (!scope.find(name))
    context.fail(stmt.name, fmt::format("'{}' is not declared", name),
                 fmt::format("write 'let {} = ...' for a new value", name));
  if (scope.find(name)->isBroken)
    throw Diagnostic{stmt.name};
  for (Scope *each = &scope; !each->variables.contains(name); each = each->parent)
    if (each->isFunction)
      context.fail(stmt.name, fmt::format("a function cannot assign to the outer name '{}'", name),
                   "return the new value");
  Variable &variable = *scope.find(name);
  if (variable.kind != Stmt::Kind::Var && variable.kind != Stmt::Kind::State)
    context.fail(stmt.name, fmt::format("'{}' cannot be assigned", name),
                 "only a state or a var can change");
  SmallVector<const Expr *> path{&stmt.other};
  while (path.front()->kind != Expr::Kind::Name)
    path.insert(path.begin(), &path.front()->operands.front());
  Object value = evaluate(context, scope, stmt.value);
  variable.value =
      replacePart(context, scope, stmt, variable.value, path, value, /*isIndexed=*/false);
  fixTypes(context, variable.value);
  nameTensors(variable.value, stmt.name);
}

} // namespace evoc::frontend
