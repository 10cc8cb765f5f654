#include "compiler/frontend/Builtins.h"

#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Regions.h"

#include <fmt/ranges.h>

#include <numbers>

using namespace mlir;

namespace evoc::frontend {

static Object require(Context &context, Span span, ArrayRef<Object> arguments) {
  const auto *message = arguments[1].as<Text>();
  if (!message)
    context.fail(arguments[1].span, "the message must be text between double quotes");
  if (toConstantBool(context, arguments[0], "a requirement"))
    return {};
  // The caller broke the requirement, so the error belongs to the call.
  if (!context.calls.empty()) {
    span = context.calls.back().span;
    context.calls.pop_back();
  }
  context.fail(span, std::string(message->characters));
}

/// For the library: a check at run time, unless it can be made now.
static Object forbid(Context &context, Span span, ArrayRef<Object> arguments) {
  context.forbid(span, toTensor(context, arguments[0]),
                 std::string(arguments[1].as<Text>()->characters));
  return {};
}

/// For the library: an error at the user's call, with the lines of a hint.
static Object refuse(Context &context, Span span, ArrayRef<Object> arguments) {
  std::vector<std::string_view> lines;
  for (const Object &line : arguments[1].as<List>()->items)
    if (!line.as<Text>()->characters.empty())
      lines.push_back(line.as<Text>()->characters);
  context.fail(span, std::string(arguments[0].as<Text>()->characters),
               fmt::format("{}", fmt::join(lines, "\n  ")));
}

/// For the library's messages: joins text, and anything else as its author wrote it.
static Object joinText(Context &context, Span, ArrayRef<Object> arguments) {
  std::string joined;
  for (const Object &part : arguments[0].as<List>()->items) {
    if (const auto *text = part.as<Text>())
      joined += text->characters;
    else
      joined += part.span.file ? part.span.text() : "?";
  }
  return {Text{context.keep(std::move(joined))}};
}

/// For the library: a list of `{value, subscript}`, where the text reaches that field of a record.
static Object fieldsOf(Context &context, Span span, ArrayRef<Object> arguments) {
  List entries;
  for (const Field &field : arguments[0].as<Record>()->fields) {
    const Text subscript{context.keep(fmt::format("[\"{}\"]", field.name))};
    const Record entry{{{"value", field.value, field.isStatic},
                        {"subscript", {subscript, span}, /*isStatic=*/true}}};
    entries.items.push_back({entry, span});
  }
  return {entries};
}

/// For the library, as is the next.
static Object hasField(Context &context, Span span, ArrayRef<Object> arguments) {
  const auto *record = arguments[0].as<Record>();
  auto isNamed = [&](const Field &field) {
    return field.name == arguments[1].as<Text>()->characters;
  };
  return {context.at(span).boolConstant(record && llvm::any_of(record->fields, isNamed))};
}

/// For the library: this place's share of the run's budget of evaluations, or 0 if it has none.
/// The rows of a map share it equally, and an objective's own evaluations are outside it.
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

/// "objective", "function", "record", "none" or "value".
static Object kindOf(Context &, Span, ArrayRef<Object> arguments) {
  const Object &object = arguments[0];
  if (const auto *closure = object.as<Closure>();
      closure && closure->definition->role == Role::Objective)
    return {Text{"objective"}};
  return {Text{object.isFunction()   ? "function"
               : object.as<Record>() ? "record"
               : object.isNone()     ? "none"
                                     : "value"}};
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

/// For the library: `total = f(total, item, number)` for each item of a list or a vector, or each
/// field of a record, unrolled. The number of a field is that in its name, or none.
static Object fold(Context &context, Span span, ArrayRef<Object> arguments) {
  const Object &all = arguments[2];
  std::vector<Object> items;
  std::optional<Shape> numbers;
  if (const auto *record = all.as<Record>()) {
    for (const Field &field : record->fields)
      items.push_back({field.value.content, all.span});
    numbers = numbersOf(*record);
  } else if (const auto *list = all.as<List>()) {
    items = list->items;
  } else {
    for (int64_t item : toConstantInts(context, all, "this"))
      items.push_back({Literal::of(item), all.span});
  }
  if (!all.as<Record>())
    numbers = llvm::to_vector<4>(llvm::seq<int64_t>(std::ssize(items)));
  Object total = arguments[1];
  for (auto [place, item] : llvm::enumerate(items)) {
    const Object number =
        numbers ? Object{Literal::of((*numbers)[place]), span} : Object{None{}, span};
    total = call(context, span, arguments[0], {{{}, total}, {{}, item}, {{}, number}});
  }
  return total;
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
    auto positional =
        llvm::map_to_vector(own, [](const Object &each) { return Argument{std::nullopt, each}; });
    Object result = call(context, span, given.front(), positional);
    if (result.isNone())
      context.fail(given.front().span, "this function returns nothing");
    return Object{result.content, given.front().span};
  });
}

Scope &makeBuiltinScope(Context &context) {
  static const std::vector<Builtin> functions = [] {
    std::vector<Builtin> table{{"require", {"condition", "message"}, require},
                               {"_forbid", {"fault", "message"}, forbid},
                               {"_refuse", {"message", "hint"}, refuse},
                               {"_text", {"parts..."}, joinText},
                               {"_fields", {"record"}, fieldsOf},
                               {"_fold", {"function", "first", "items"}, fold},
                               {"_has", {"record", "field"}, hasField},
                               {"_kind", {"value"}, kindOf},
                               {"_share_of_budget", {}, shareOfBudget},
                               {"map", {"function and arguments..."}, map}};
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
