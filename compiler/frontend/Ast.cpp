#include "compiler/frontend/Ast.h"

namespace evoc::frontend {

void walkExprs(const Expr &expr, const ExprVisitor &visit) {
  visit(expr);
  for (const Expr &operand : expr.operands)
    walkExprs(operand, visit);
  if (!expr.function)
    return;
  for (const Parameter &parameter : expr.function->parameters) {
    if (parameter.annotation)
      walkExprs(*parameter.annotation, visit);
    if (parameter.defaultValue)
      walkExprs(*parameter.defaultValue, visit);
  }
  if (expr.function->result)
    walkExprs(*expr.function->result, visit);
  walkExprs(expr.function->body, visit);
}

void walkExprs(const Annotation &annotation, const ExprVisitor &visit) {
  if (annotation.shape)
    for (const Expr &size : *annotation.shape)
      walkExprs(size, visit);
  for (const Annotation &field : annotation.fields)
    walkExprs(field, visit);
}

void walkExprs(std::span<const Stmt> statements, const ExprVisitor &visit) {
  for (const Stmt &stmt : statements) {
    if (stmt.annotation)
      walkExprs(*stmt.annotation, visit);
    walkExprs(stmt.value, visit);
    walkExprs(stmt.other, visit);
    walkExprs(stmt.body, visit);
    walkExprs(stmt.otherwise, visit);
  }
}

const Stmt *findReturn(const Stmt &stmt) {
  if (stmt.kind == Stmt::Kind::Return)
    return &stmt;
  for (const std::vector<Stmt> *block : {&stmt.body, &stmt.otherwise})
    for (const Stmt &inner : *block)
      if (const Stmt *found = findReturn(inner))
        return found;
  return nullptr;
}

} // namespace evoc::frontend
