// Whether two compile-time values are the same, as those in the types of two records must be.
#include "compiler/frontend/Records.h"

#include <set>

using namespace mlir;

namespace evoc::frontend {

static void addNames(ArrayRef<Stmt> statements, std::set<std::string_view> &names);
static void addNames(const FunctionDef &function, std::set<std::string_view> &names);

static void addNames(const Expr &expr, std::set<std::string_view> &names) {
  if (expr.kind == Expr::Kind::Name)
    names.insert(expr.token.text());
  if (expr.function)
    addNames(*expr.function, names);
  for (const Expr &operand : expr.operands)
    addNames(operand, names);
}

static void addNames(const std::optional<Annotation> &annotation,
                     std::set<std::string_view> &names) {
  if (annotation && annotation->type)
    names.insert(annotation->type->text());
  if (annotation && annotation->shape)
    for (const Expr &size : *annotation->shape)
      addNames(size, names);
  for (const Annotation &field : annotation ? ArrayRef(annotation->fields) : ArrayRef<Annotation>())
    addNames(field, names);
}

static void addNames(ArrayRef<Stmt> statements, std::set<std::string_view> &names) {
  for (const Stmt &stmt : statements) {
    addNames(stmt.annotation, names);
    addNames(stmt.value, names);
    addNames(stmt.other, names);
    addNames(stmt.body, names);
    addNames(stmt.otherwise, names);
  }
}

static void addNames(const FunctionDef &function, std::set<std::string_view> &names) {
  std::set<std::string_view> own;
  addNames(function.body, own);
  addNames(function.result, own);
  for (const Parameter &parameter : function.parameters)
    own.erase(parameter.name.text());
  names.merge(own);
  for (const Parameter &parameter : function.parameters) {
    addNames(parameter.annotation, names);
    if (parameter.defaultValue)
      addNames(*parameter.defaultValue, names);
  }
}

/// One text, with the same value for each outer name that it may use.
static bool areSame(Context &context, Closure a, Closure b, Span span) {
  if (a.definition != b.definition || a.scope == b.scope)
    return a.definition == b.definition;
  // Ends the search if functions name each other.
  context.countStep(span, 16);
  std::set<std::string_view> names;
  addNames(*a.definition, names);
  return llvm::all_of(names, [&](std::string_view name) {
    Variable *x = a.scope->find(name), *y = b.scope->find(name);
    return x == y ||
           (x && y && areSame(context, {x->value.content, span}, {y->value.content, span}));
  });
}

bool areSame(Context &context, const Object &a, const Object &b) {
  auto isNumber = [](const Object &x) { return x.as<Value>() || x.as<Literal>(); };
  if (isNumber(a) && isNumber(b)) {
    auto tensorOf = [&](const Object &z) {
      return z.as<Value>() ? *z.as<Value>() : toTensor(context, z);
    };
    if (a.as<Literal>() && b.as<Literal>())
      return a.as<Literal>()->value == b.as<Literal>()->value &&
             a.as<Literal>()->whole == b.as<Literal>()->whole;
    Value x = tensorOf(a), y = tensorOf(b);
    if (x == y || x.getType() != y.getType())
      return x == y;
    const reference::Array *first = context.constants.evaluate(x),
                           *second = context.constants.evaluate(y);
    return first && second && *first == *second;
  }
  if (a.content.index() != b.content.index())
    return false;
  if (const auto *list = a.as<List>())
    return llvm::equal(list->items, b.as<List>()->items,
                       [&](const Object &x, const Object &y) { return areSame(context, x, y); });
  if (const auto *record = a.as<Record>())
    return llvm::equal(record->fields, b.as<Record>()->fields, [&](const Field &x, const Field &y) {
      return x.name == y.name && areSame(context, x.value, y.value);
    });
  if (const auto *closure = a.as<Closure>())
    return areSame(context, *closure, *b.as<Closure>(), b.span);
  if (const auto *text = a.as<Text>())
    return text->characters == b.as<Text>()->characters;
  if (const auto *name = a.as<TypeName>())
    return name->type == b.as<TypeName>()->type;
  if (const auto *module = a.as<Module>())
    return module->scope == b.as<Module>()->scope;
  return a.isNone() || *a.as<const Builtin *>() == *b.as<const Builtin *>();
}

} // namespace evoc::frontend
