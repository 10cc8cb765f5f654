// Matches arguments to parameters, and inlines functions.
#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/Builtins.h"
#include "compiler/frontend/Control.h"
#include "compiler/frontend/Records.h"
#include "compiler/frontend/Untyped.h"

#include <fmt/ranges.h>

using namespace mlir;

namespace evoc::frontend {
namespace {

struct Slot {
  std::string name;
  bool isOptional = false, takesAll = false, isNamedOnly = false;
};

} // namespace

static std::vector<std::optional<Object>> match(Context &context, Span callee, ArrayRef<Slot> slots,
                                                ArrayRef<Argument> arguments) {
  std::vector<std::string> names;
  for (const Slot &slot : slots)
    names.push_back(slot.name);
  std::string usage = fmt::format("it takes ({})", fmt::join(names, ", "));

  std::vector<std::optional<Object>> matched(slots.size());
  if (!slots.empty() && slots.front().takesAll)
    matched.front() = {List{}, callee};
  bool named = false;
  for (auto [position, argument] : llvm::enumerate(arguments)) {
    size_t index = position;
    if (argument.name) {
      std::string_view name = argument.name->text();
      index = llvm::find(names, name) - names.begin();
      if (index == slots.size())
        context.fail(*argument.name, fmt::format("'{}' has no parameter '{}'", callee.text(), name),
                     usage);
      if (matched[index])
        context.fail(*argument.name, fmt::format("'{}' is given twice", name));
      named = true;
    } else if (named) {
      context.fail(argument.value.span, "an argument with no name cannot follow a named one");
    } else if (!slots.empty() && slots.front().takesAll) {
      std::get<List>(matched.front()->content).items.push_back(argument.value);
      continue;
    } else if (index >= slots.size() || slots[index].isNamedOnly) {
      context.fail(argument.value.span, fmt::format("too many arguments for '{}'", callee.text()),
                   usage);
    }
    matched[index] = argument.value;
  }
  for (auto [slot, value] : llvm::zip(slots, matched))
    if (!value && !slot.isOptional)
      context.fail(callee, fmt::format("'{}' needs the argument '{}'", callee.text(), slot.name),
                   usage);
  return matched;
}

static Object callBuiltin(Context &context, Span span, const Object &callee,
                          ArrayRef<Argument> arguments) {
  const Builtin &builtin = **callee.as<const Builtin *>();
  std::vector<Slot> slots;
  for (StringRef parameter : builtin.parameters)
    slots.push_back(
        {parameter.rtrim("?.").str(), parameter.ends_with("?"), parameter.ends_with("...")});
  std::vector<Object> values;
  for (const std::optional<Object> &value : match(context, callee.span, slots, arguments))
    values.push_back(value.value_or(Object{None{}, span}));
  if (!builtin.mayWrap)
    return builtin.build(context, span, values);
  return applyWithoutWrapping(context, span, Object(values.front()), [&](ArrayRef<Object> first) {
    values.front() = first.front();
    return builtin.build(context, span, values);
  });
}

Object &annotatedField(Context &context, Object &value, const Annotation &field,
                       std::string_view what) {
  auto *record = std::get_if<Record>(&value.content);
  if (!record)
    context.fail(value.span, fmt::format("{} must be a record, but this is {}", what,
                                         describe(context, value)));
  return fieldOf(context, *record, value.span, field.field.text()).value;
}

Object conform(Context &context, Scope &scope, const Annotation &annotation, Object value,
               std::string_view what, bool bindsSizes) {
  if (!annotation.fields.empty()) {
    for (const Annotation &field : annotation.fields) {
      Object &own = annotatedField(context, value, field, what);
      own = conform(context, scope, field, {own.content, value.span},
                    fmt::format("the field '{}' of {}", field.field.text(), what), bindsSizes);
    }
    return value;
  }
  Value tensor;
  if (annotation.type) {
    Object type{lookUp(context, scope, *annotation.type).content, *annotation.type};
    tensor = fixType(context, toTensorOf(context, value, toElementType(context, type), what));
  } else {
    tensor = toTensor(context, value);
  }
  value.content = tensor;
  if (!annotation.shape)
    return value;

  auto failShape = [&](std::string detail) {
    context.fail(value.span, fmt::format("{} must be {}{}, but this is {}", what,
                                         annotation.span.text(), detail, describe(context, value)));
  };
  if (annotation.shape->size() != shapeOf(tensor).size())
    failShape("");
  for (auto [size, extent] : llvm::zip(*annotation.shape, shapeOf(tensor))) {
    if (bindsSizes && size.kind == Expr::Kind::Name &&
        !scope.variables.contains(size.token.text())) {
      scope.variables[size.token.text()] = {
          {context.at(size.span).intConstant(extent), size.span}, Stmt::Kind::Const, size.span};
      sketch(context, size.span, scope.variables[size.token.text()].value);
      continue;
    }
    int64_t expected = toConstantInt(context, evaluate(context, scope, size), "a size");
    if (expected != extent)
      failShape(size.kind == Expr::Kind::Number
                    ? ""
                    : fmt::format(" with {} = {}", size.span.text(), expected));
  }
  return value;
}

static void refuseRecursion(Context &context, Span span, const FunctionDef &function,
                            ArrayRef<Argument> arguments) {
  // A function may be met again inside a function that it was given, as in twice(twice(f)).
  constexpr size_t maxDepth = 100;
  bool takesFunction = llvm::any_of(arguments, [](const Argument &each) {
    return each.value.isFunction() || each.value.as<Record>();
  });
  bool isOpen =
      llvm::any_of(context.calls, [&](const OpenCall &each) { return each.function == &function; });
  if (isOpen && !takesFunction)
    context.fail(span,
                 fmt::format("'{}' calls itself, and Evo has no recursion", function.name.text()));
  if (context.calls.size() == maxDepth)
    context.fail(span, fmt::format("calls are nested more than {} deep", maxDepth));
}

static Object runBody(Context &context, Span span, const Closure &closure,
                      ArrayRef<std::optional<Object>> arguments) {
  const FunctionDef &function = *closure.definition;
  std::string role = function.role == Role::None
                         ? ""
                         : fmt::format("{} {}", function.keyword.text(), function.name.text());
  OpenCall open{&function, span, context.locate(span, role)};
  Scope &scope = context.newScope(closure.scope, /*isFunction=*/true);

  for (auto [parameter, argument] : llvm::zip(function.parameters, arguments)) {
    Object value;
    if (argument) {
      value = *argument;
    } else {
      context.calls.push_back(open);
      value = evaluate(context, scope, *parameter.defaultValue);
      context.calls.pop_back();
    }
    std::string_view name = parameter.name.text();
    if (parameter.annotation)
      value = conform(context, scope, *parameter.annotation, value,
                      fmt::format("'{}' of '{}'", name, function.name.text()), /*bindsSizes=*/true);
    sketch(context, parameter.name, value);
    if (!scope.variables.try_emplace(name, Variable{value, Stmt::Kind::Let, parameter.name}).second)
      context.fail(parameter.name, fmt::format("'{}' already names a size", name));
  }

  if (function.isExtern)
    return callExtern(context, scope, span, role, function);
  context.calls.push_back(open);
  Object result = execute(context, context.newScope(&scope), function.body)
                      .value_or(Object{None{}, function.name});
  if (function.result)
    result = conform(context, scope, *function.result, result, "the result", /*bindsSizes=*/true);
  context.calls.pop_back();
  return result;
}

Object call(Context &context, Span span, const Object &callee, ArrayRef<Argument> arguments) {
  if (callee.as<const Builtin *>())
    return callBuiltin(context, span, callee, arguments);
  if (const auto *name = callee.as<TypeName>())
    return {convert(context, span, *match(context, callee.span, Slot{"x"}, arguments).front(),
                    name->type)};
  const auto *closure = callee.as<Closure>();
  if (!closure)
    context.fail(
        callee.span,
        fmt::format("'{}' is {}, not a function", callee.span.text(), describe(context, callee)),
        context.core->find(callee.span.text())
            ? fmt::format("the built-in is still core.{}", callee.span.text())
            : "");

  const FunctionDef &function = *closure->definition;
  refuseRecursion(context, span, function, arguments);
  std::vector<Slot> slots;
  for (const Parameter &parameter : function.parameters)
    slots.push_back({std::string(parameter.name.text()), parameter.defaultValue.has_value()});
  bool takesMask = function.role == Role::Objective &&
                   llvm::none_of(slots, [](const Slot &slot) { return slot.name == "active"; });
  if (takesMask)
    slots.push_back({.name = "active", .isOptional = true, .isNamedOnly = true});
  std::vector<std::optional<Object>> matched = match(context, callee.span, slots, arguments);
  std::optional<Object> active;
  if (takesMask) {
    active = matched.back() && !matched.back()->isNone() ? matched.back() : std::nullopt;
    matched.pop_back();
  }
  auto run = [&](ArrayRef<std::optional<Object>> values) {
    return runBody(context, span, *closure, values);
  };
  if (function.role == Role::None)
    return run(matched);
  return callRole(context, span, function, std::move(matched), active, run);
}

SmallVector<Argument> byPosition(ArrayRef<Object> values) {
  return llvm::map_to_vector(values, [](const Object &each) { return Argument{{}, each}; });
}

Value callLibrary(Context &context, Span span, std::string_view name, ArrayRef<Object> arguments) {
  return *call(context, span, {context.core->find(name)->value.content, span},
               byPosition(arguments))
              .as<Value>();
}

} // namespace evoc::frontend
