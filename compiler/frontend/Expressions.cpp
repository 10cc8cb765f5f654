// Evaluates expressions.
#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/Builtins.h"
#include "compiler/frontend/Control.h"
#include "compiler/frontend/Regions.h"
#include "compiler/frontend/Untyped.h"

#include <llvm/Support/SaveAndRestore.h>

#include <set>

using namespace mlir;

namespace evoc::frontend {

static Literal readNumber(Span token) {
  std::string digits(token.text());
  std::erase(digits, '_');
  double value = 0;
  StringRef(digits).getAsDouble(value);
  if (int64_t whole = 0; !StringRef(digits).getAsInteger(10, whole))
    return Literal::of(whole);
  return {value, digits.find_first_of(".eE") == std::string::npos};
}

/// On scalars, `and` and `or` short-circuit.
static Value logical(Context &context, Scope &scope, const Expr &expr) {
  Object left = evaluate(context, scope, expr.operands[0]);
  auto join = [&](const Object &right) { return applyBinary(context, expr.token, left, right); };
  const auto *first = left.as<Value>();
  if (!first || rankOf(*first) > 0 || !elementTypeOf(*first).isInteger(1))
    return join(evaluate(context, scope, expr.operands[1]));
  Value reached =
      expr.token.text() == "or" ? context.at(expr.token).apply(evo::Fn::Not, *first) : *first;
  const reference::Array *known = context.constants.evaluateIfQuick(reached);
  if (known && known->front().isTrue())
    return join(evaluate(context, scope, expr.operands[1]));

  Loop branch(context, expr.token, Loop::Kind::Branch);
  Object right = evaluate(context, scope, expr.operands[1]);
  const auto *second = right.as<Value>();
  bool isScalar = second && rankOf(*second) == 0 && elementTypeOf(*second).isInteger(1);
  if (!isScalar || branch.isHarmless())
    branch.dissolve();
  else
    right.content = branch.close(reached, *second).front();
  return known && isScalar ? *first : join(right);
}

static void setField(Context &context, Record &record, Field field, Span span) {
  auto old =
      llvm::find_if(record.fields, [&](const Field &each) { return each.name == field.name; });
  bool isNew = old == record.fields.end();
  const Object &value = field.value;
  bool isData = value.as<Value>() || value.as<Literal>() || value.as<List>() || value.as<Record>();
  if (isData && !isNew && old->isStatic && !old->value.isFunction() && !old->value.isNone())
    field.isStatic = true;
  if (field.isStatic && !isConstant(context, value))
    context.fail(span,
                 fmt::format("the const field '{}' must be known at compile time", field.name));
  field.isStatic |= !isData;
  if (!field.isStatic && !value.as<Record>()) {
    const Value *before = isNew ? nullptr : old->value.as<Value>();
    field.value.content = toTensor(context, value, before ? elementTypeOf(*before) : Type());
  }
  if (isNew)
    record.fields.push_back(std::move(field));
  else
    *old = std::move(field);
}

static Record evaluateRecord(Context &context, Scope &scope, const Expr &expr) {
  Record record;
  std::set<std::string_view> written;
  for (const Expr &entry : expr.operands) {
    Object value = evaluate(context, scope, entry.operands.front());
    context.countStep(entry.span);
    if (entry.kind != Expr::Kind::Spread) {
      if (!written.insert(entry.token.text()).second)
        context.fail(entry.token, fmt::format("the field '{}' is given twice", entry.token.text()));
      setField(context, record, {entry.token.text(), value, entry.kind == Expr::Kind::ConstField},
               value.span);
      continue;
    }
    if (!value.as<Record>())
      context.fail(value.span,
                   fmt::format("'..' takes a record, but this is {}", describe(context, value)));
    for (const Field &field : value.as<Record>()->fields)
      setField(context, record, field, value.span);
  }
  return record;
}

static List evaluateItems(Context &context, Scope &scope, const Expr &expr) {
  List list{.isTuple = expr.kind == Expr::Kind::Tuple};
  for (const Expr &item : expr.operands)
    list.items.push_back(evaluate(context, scope, item));
  return list;
}

static Object evaluateCall(Context &context, Scope &scope, const Expr &expr) {
  Object callee = evaluate(context, scope, expr.operands.front());
  callee.span = expr.operands.front().span;
  const Builtin *builtin = callee.as<const Builtin *>() ? *callee.as<const Builtin *>() : nullptr;
  const bool observes = builtin && builtin->onlyObserves;
  DrawScope apart = observes
                        ? drawsOfSeed(context, expr.span,
                                      context.at(expr.span).number(context.builder.getI64Type(), 0))
                        : DrawScope();
  llvm::SaveAndRestore draws(context.place.draws, observes ? &apart : context.place.draws);
  llvm::SaveAndRestore counts(context.place.countsEvaluations,
                              context.place.countsEvaluations && !observes);
  std::vector<Argument> arguments;
  for (const Expr &argument : llvm::drop_begin(expr.operands)) {
    const bool isNamed = argument.kind == Expr::Kind::NamedArgument;
    const Expr &value = isNamed ? argument.operands.front() : argument;
    const bool isTuple = builtin && builtin->takesTuple && value.kind == Expr::Kind::Tuple;
    arguments.push_back({isNamed ? std::optional(argument.token) : std::nullopt,
                         isTuple ? Object{evaluateItems(context, scope, value), value.span}
                                 : evaluate(context, scope, value)});
  }
  return call(context, expr.span, callee, arguments);
}

std::vector<Subscript> evaluateSubscripts(Context &context, Scope &scope, const Expr &expr) {
  std::vector<Subscript> subscripts;
  for (const Expr &entry : llvm::drop_begin(expr.operands)) {
    if (entry.kind != Expr::Kind::Slice) {
      subscripts.push_back({evaluate(context, scope, entry)});
      continue;
    }
    auto part = [&](size_t index) { return evaluate(context, scope, entry.operands[index]); };
    subscripts.push_back({{None{}, entry.span}, std::array{part(0), part(1), part(2)}});
  }
  return subscripts;
}

static Object evaluateContent(Context &context, Scope &scope, const Expr &expr) {
  auto operand = [&](size_t index) { return evaluate(context, scope, expr.operands[index]); };
  switch (expr.kind) {
  case Expr::Kind::Number: {
    Literal number = readNumber(expr.token);
    if (std::isinf(number.value))
      context.fail(expr.token, "this number is too large", "write inf if you mean that");
    return {number};
  }
  case Expr::Kind::Text:
    return {Text{expr.token.text().substr(1, expr.token.text().size() - 2)}};
  case Expr::Kind::Name:
    return lookUp(context, scope, expr.token);
  case Expr::Kind::List:
    return {evaluateItems(context, scope, expr)};
  case Expr::Kind::Tuple:
    context.fail(expr.token, "Evo has tuples only as the indices of a scatter",
                 "write a shape in brackets: [n, d]");
  case Expr::Kind::Unary:
    return applyWithoutWrapping(context, expr.token, operand(0), [&](ArrayRef<Object> one) {
      return applyUnary(context, expr.token, one[0]);
    });
  case Expr::Kind::Binary: {
    if (expr.token.text() == "and" || expr.token.text() == "or")
      return {logical(context, scope, expr)};
    const std::array sides{operand(0), operand(1)};
    return applyWithoutWrapping(context, expr.token, sides, [&](ArrayRef<Object> two) {
      return Object{applyBinary(context, expr.token, two[0], two[1])};
    });
  }
  case Expr::Kind::Member:
    return member(context, operand(0), expr.token);
  case Expr::Kind::Call:
    return evaluateCall(context, scope, expr);
  case Expr::Kind::Index: {
    Object source = operand(0);
    return applySubscripts(context, expr.span, source, evaluateSubscripts(context, scope, expr));
  }
  case Expr::Kind::Record:
    return {evaluateRecord(context, scope, expr)};
  case Expr::Kind::Function:
    return {Closure{expr.function.get(), &scope}};
  default:
    return {};
  }
}

Object evaluate(Context &context, Scope &scope, const Expr &expr) {
  Object object = evaluateContent(context, scope, expr);
  // A list of lists can double with each line, and costs as much to copy.
  constexpr int64_t itemsPerStep = 64;
  bool isFree = expr.kind == Expr::Kind::Name || object.as<Literal>();
  context.countStep(expr.span, (isFree ? 0 : 1) + weightOf(object) / itemsPerStep);
  // Inside the library an argument keeps the user's span, so that errors can point at it.
  if (!expr.span.is(SourceFile::Kind::Library) || !object.span.file)
    object.span = expr.span;
  if (expr.kind == Expr::Kind::Name || expr.kind == Expr::Kind::Member)
    sketch(context, expr.token, object);
  if (context.witnessedCheck && object.as<Value>() && !expr.span.is(SourceFile::Kind::Library))
    context.spellings[*object.as<Value>()] = expr.span;
  return object;
}

} // namespace evoc::frontend
