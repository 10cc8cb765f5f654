#include "compiler/frontend/Builtins.h"

#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Logging.h"
#include "compiler/frontend/Regions.h"

#include <fmt/ranges.h>

#include <numbers>

using namespace mlir;

namespace evoc::frontend {

static std::string_view toText(Context &context, const Object &object, std::string_view what) {
  if (!object.as<Text>())
    context.fail(object.span, fmt::format("{} must be text between double quotes", what));
  return object.as<Text>()->characters;
}

/// From none, text, or a list of lines, of which the empty ones are left out.
static std::string toHint(Context &context, const Object &hint) {
  std::vector<std::string_view> lines;
  if (const auto *list = hint.as<List>())
    for (const Object &line : list->items)
      lines.push_back(toText(context, line, "a line of the hint"));
  else if (!hint.isNone())
    lines.push_back(toText(context, hint, "the hint"));
  std::erase(lines, "");
  return fmt::format("{}", fmt::join(lines, "\n  "));
}

static Object require(Context &context, Span span, ArrayRef<Object> arguments) {
  const std::string message(toText(context, arguments[1], "the message"));
  const std::string hint = toHint(context, arguments[2]);
  if (toConstantBool(context, arguments[0], "a requirement"))
    return {};
  context.givesUp |= context.calls.empty();
  // The caller broke the requirement, so the error belongs to the call.
  if (!context.calls.empty()) {
    span = context.calls.back().span;
    context.calls.pop_back();
  }
  context.fail(span, message, hint);
}

static Object forbid(Context &context, Span span, ArrayRef<Object> arguments) {
  const Value fault = toTensorOf(context, arguments[0], context.builder.getI1Type(), "the fault");
  context.forbid(span, fault, std::string(toText(context, arguments[1], "the message")));
  return {};
}

static Object assertHolds(Context &context, Span span, ArrayRef<Object> arguments) {
  const Value holds =
      toTensorOf(context, arguments[0], context.builder.getI1Type(), "the condition");
  context.forbidAtRunTime(
      span, context.at(span).apply(evo::Fn::Not, holds),
      arguments[1].isNone()
          ? "assertion failed"
          : fmt::format("assertion failed: {}", toText(context, arguments[1], "the message")));
  return {};
}

static Object printValues(Context &context, Span span, ArrayRef<Object> arguments) {
  logValues(context, span, arguments[0].as<List>()->items);
  return {};
}

/// Joins text, and anything else as its author wrote it.
static Object joinText(Context &context, Span, ArrayRef<Object> arguments) {
  constexpr size_t mostBytes = 1 << 20;
  std::string joined;
  for (const Object &part : arguments[0].as<List>()->items) {
    if (const auto *text = part.as<Text>())
      joined += text->characters;
    else
      joined += part.span.file ? part.span.text() : "?";
    if (joined.size() > mostBytes)
      context.fail(part.span, "with this, the text is longer than 1 MiB");
  }
  return {Text{context.keep(std::move(joined))}};
}

static Object kindOf(Context &, Span, ArrayRef<Object> arguments) {
  const Object &object = arguments[0];
  if (const auto *closure = object.as<Closure>();
      closure && closure->definition->role == Role::Objective)
    return {Text{"objective"}};
  return {Text{object.isFunction()   ? "function"
               : object.as<Record>() ? "record"
               : object.as<Text>()   ? "text"
               : object.as<Module>() ? "module"
               : object.isNone()     ? "none"
                                     : "value"}};
}

static Object hasField(Context &context, Span span, ArrayRef<Object> arguments) {
  const std::string_view name = toText(context, arguments[1], "the field's name");
  if (arguments[0].as<Module>())
    context.fail(arguments[0].span,
                 "'has' asks about the fields of a record, but this is a module");
  const auto *record = arguments[0].as<Record>();
  auto isNamed = [&](const Field &field) { return field.name == name; };
  return {context.at(span).boolConstant(record && llvm::any_of(record->fields, isNamed))};
}

/// The numbers that end the fields' names, if those differ in nothing else, as fc1 and fc2 do.
static std::optional<Shape> numbersOf(const Record &record) {
  auto stemOf = [](const Field &field) { return StringRef(field.name).rtrim("0123456789"); };
  Shape numbers;
  for (const Field &field : record.fields)
    if (stemOf(field) != stemOf(record.fields.front()) ||
        StringRef(field.name)
            .drop_front(stemOf(field).size())
            .getAsInteger(10, numbers.emplace_back()))
      return std::nullopt;
  return numbers;
}

static Object fieldsOf(Context &context, Span span, ArrayRef<Object> arguments) {
  const auto *record = arguments[0].as<Record>();
  if (!record)
    context.fail(arguments[0].span, fmt::format("'fields' takes a record, but this is {}",
                                                describe(context, arguments[0])));
  const std::optional<Shape> numbers = numbersOf(*record);
  List entries;
  for (auto [place, field] : llvm::enumerate(record->fields)) {
    const Text subscript{context.keep(fmt::format("[\"{}\"]", field.name))};
    const Object number =
        numbers ? Object{Literal::of((*numbers)[place]), span} : Object{None{}, span};
    const Record entry{{{"name", {Text{field.name}, span}, /*isStatic=*/true},
                        {"value", {field.value.content, arguments[0].span}, field.isStatic},
                        {"number", number, /*isStatic=*/true},
                        {"subscript", {subscript, span}, /*isStatic=*/true}}};
    entries.items.push_back({entry, span});
  }
  return {entries};
}

static Object fold(Context &context, Span span, ArrayRef<Object> arguments) {
  const Object &all = arguments[2];
  if (!arguments[0].isFunction())
    context.fail(arguments[0].span, "'fold' takes a function first",
                 "write fold(fn(total, item, place) = ..., first, items)");
  std::vector<Object> items;
  if (const auto *list = all.as<List>())
    items = list->items;
  else if (all.as<Value>() && rankOf(*all.as<Value>()) == 1)
    for (const int64_t item : toConstantInts(context, all, "a vector of items"))
      items.push_back({Literal::of(item), all.span});
  else
    context.fail(
        all.span,
        fmt::format("the items must be a list or a vector, but this is {}", describe(context, all)),
        all.as<Record>() ? fmt::format("write fields({})", all.span.text()) : "");
  Object total = arguments[1];
  for (auto [place, item] : llvm::enumerate(items)) {
    context.countStep(span);
    const Object number{Literal::of(static_cast<int64_t>(place)), span};
    total = call(context, span, arguments[0], {{{}, total}, {{}, item}, {{}, number}});
  }
  return total;
}

/// This place's share of the run's budget of evaluations, or 0 if it has none. The rows of a map
/// share it equally, and an objective's own evaluations are outside it.
static Object shareOfBudget(Context &context, Span span, ArrayRef<Object>) {
  evo::GraphBuilder graph = context.at(span);
  const Type count = context.builder.getI64Type();
  if (!context.place.countsEvaluations)
    return {graph.number(count, 0)};
  if (!context.budget) {
    Block *top = context.builder.getInsertionBlock();
    while (!isa<evo::ProgramOp>(top->getParentOp()))
      top = top->getParentOp()->getBlock();
    OpBuilder first = OpBuilder::atBlockBegin(top);
    context.budget = evo::ParamOp::create(first, first.getUnknownLoc(),
                                          RankedTensorType::get({}, count), budgetParam, 0);
  }
  return {
      graph.apply(evo::Fn::FloorDiv, {context.budget, graph.number(count, context.place.rows)})};
}

static Object map(Context &context, Span span, ArrayRef<Object> arguments) {
  ArrayRef<Object> given = arguments[0].as<List>()->items;
  if (given.size() < 2 || !given.front().isFunction())
    context.fail(span, "'map' takes a function, and then what to apply it to", "write map(f, X)");
  std::vector<Object> inputs;
  std::optional<int64_t> rows;
  for (const Object &input : given.drop_front()) {
    for (Value tensor : tensorsOf(inputs.emplace_back(toRunTime(context, input)))) {
      if (rankOf(tensor) == 0)
        context.fail(input.span, "a scalar has no rows to map over",
                     "for what all rows share, write fn(x) = f(x, shared)");
      if (rows.value_or(shapeOf(tensor)[0]) != shapeOf(tensor)[0])
        context.fail(input.span, fmt::format("this has {} rows, and what comes before it has {}",
                                             shapeOf(tensor)[0], *rows));
      rows = shapeOf(tensor)[0];
    }
  }
  if (!rows)
    context.fail(span, "there are no rows to map over");
  return buildMap(context, span, *rows, inputs, [&](Value, ArrayRef<Object> own) {
    Object result = call(context, span, given.front(), byPosition(own));
    if (result.isNone())
      context.fail(given.front().span, "this function returns nothing");
    return Object{result.content, given.front().span};
  });
}

/// _composite(name, f, tensors...) is f(tensors...), under a name that passes can know it by.
static Object composite(Context &context, Span span, ArrayRef<Object> arguments) {
  ArrayRef<Object> given = arguments[0].as<List>()->items;
  return buildComposite(
      context, span, given[0].as<Text>()->characters, given.drop_front(2),
      [&](ArrayRef<Object> inputs) { return call(context, span, given[1], byPosition(inputs)); });
}

Scope &makeBuiltinScope(Context &context) {
  static const std::vector<Builtin> functions = [] {
    std::vector<Builtin> table{
        {"require", {"condition", "message", "hint?"}, require},
        {"forbid", {"fault", "message"}, forbid},
        {.name = "assert",
         .parameters = {"condition", "message?"},
         .build = assertHolds,
         .onlyObserves = true},
        {.name = "print", .parameters = {"values..."}, .build = printValues, .onlyObserves = true},
        {"text", {"parts..."}, joinText},
        {"kind", {"x"}, kindOf},
        {"has", {"x", "field"}, hasField},
        {"fields", {"record"}, fieldsOf},
        {"fold", {"function", "first", "items"}, fold},
        {"run_budget", {}, shareOfBudget},
        {"map", {"function and arguments..."}, map},
        {"_composite", {"name, function and arguments..."}, composite}};
    addElementwiseBuiltins(table);
    addMakingBuiltins(table);
    addReducingBuiltins(table);
    addOrderingBuiltins(table);
    addRearrangingBuiltins(table);
    return table;
  }();

  Scope &scope = context.newScope(nullptr);
  auto define = [&](std::string_view name, auto content) {
    scope.variables[name] = {{content}, Stmt::Kind::Const};
  };
  for (const Builtin &function : functions)
    define(function.name, &function);
  define("real", TypeName{context.real});
  define("f16", TypeName{context.builder.getF16Type()});
  define("bf16", TypeName{context.builder.getBF16Type()});
  define("f64", TypeName{context.builder.getF64Type()});
  define("i64", TypeName{context.builder.getI64Type()});
  define("f32", TypeName{context.builder.getF32Type()});
  define("int", TypeName{context.builder.getI32Type()});
  define("bool", TypeName{context.builder.getI1Type()});
  define("none", None{});
  // It changes as the program goes, so `lookUp` gives its value.
  define("evaluations", None{});

  evo::GraphBuilder graph = context.at({});
  define("true", graph.boolConstant(true));
  define("false", graph.boolConstant(false));
  define("pi", Literal{std::numbers::pi, false});
  define("inf", Literal{INFINITY, false});
  define("nan", Literal{NAN, false});
  return scope;
}

} // namespace evoc::frontend
