#include "compiler/frontend/Defines.h"

#include "compiler/frontend/Coercions.h"
#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Untyped.h"

using namespace mlir;

namespace evoc::frontend {

static bool holdsNumbers(const Object &object) {
  if (const auto *list = object.as<List>())
    return llvm::all_of(list->items, holdsNumbers);
  return object.as<Value>() || object.as<Literal>();
}

static std::string nameOfKind(const Context &context, const Object &object) {
  return holdsNumbers(object) ? "a number or a tensor" : describe(context, object);
}

static Object keepElementType(Context &context, const std::string &name, const Object &written,
                              const Object &given) {
  const auto *old = written.as<Literal>(), *number = given.as<Literal>();
  if (old && number && (number->isInteger || !old->isInteger))
    return {old->isInteger ? *number : Literal{number->value, false}, given.span};
  // A literal may be too large for its own type.
  Value like =
      toTensor(context, old ? Object{Literal{0, old->isInteger, 0}, written.span} : written);
  Value tensor = toTensorOf(context, given, elementTypeOf(like), fmt::format("'{}'", name),
                            "for it to take fractions, declare it as a real, as in 5.0");
  return {isUntyped(context, like) ? tensor : fixType(context, tensor), given.span};
}

static Object keepKind(Context &context, const std::string &name, const Object &written,
                       Object given) {
  if (written.isNone())
    return given;
  const std::string wanted = nameOfKind(context, written), found = nameOfKind(context, given);
  // A type's name is a function too.
  if (wanted != found && !(written.isFunction() && given.isFunction()))
    context.fail(given.span, fmt::format("'{}' must be {}, but this is {}", name, wanted, found),
                 written.as<Text>() ? "text stands between double quotes" : "");
  if (holdsNumbers(written))
    return keepElementType(context, name, written, given);
  if (auto *record = std::get_if<Record>(&given.content))
    for (Field &field : record->fields)
      for (const Field &old : written.as<Record>()->fields)
        if (old.name == field.name)
          field.value =
              keepKind(context, fmt::format("{}.{}", name, field.name), old.value, field.value);
  // A list whose items are of one kind stays so.
  auto kindOf = [&](const Object &item) { return nameOfKind(context, item); };
  if (const auto *old = written.as<List>();
      old && llvm::all_equal(llvm::map_range(old->items, kindOf)))
    for (Object &item : std::get<List>(given.content).items)
      item = keepKind(context, name + "[...]", old->items.front(), item);
  return given;
}

Object evaluateDefine(Context &context, Scope &scope, const Stmt &stmt, const Expr &given) {
  const Object written = evaluateDeclared(context, scope, stmt, stmt.value);
  const std::string name(stmt.name.text());
  // A shell takes the quotes off a word.
  if (written.as<Text>() && given.kind == Expr::Kind::Name) {
    const Variable *named = scope.find(given.token.text());
    if (!named || !named->value.as<Text>())
      context.fail(given.span, fmt::format("'{}' must be text, between double quotes", name),
                   fmt::format("in a shell, write -D '{}=\"{}\"'", name, given.token.text()));
  }
  return keepKind(context, name, written, evaluateDeclared(context, scope, stmt, given));
}

} // namespace evoc::frontend
