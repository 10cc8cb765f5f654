// Evaluates expressions.
#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Indexing.h"

using namespace mlir;

namespace evoc::frontend {

static Literal readNumber(Span token) {
  std::string digits(token.text());
  std::erase(digits, '_');
  double value = 0;
  StringRef(digits).getAsDouble(value);
  return {value, digits.find_first_of(".eE") == std::string::npos};
}

Variable &lookUp(Context &context, Scope &scope, Span name) {
  // Names that the language reserves a meaning for, and that this version does not have.
  static constexpr std::string_view planned[] = {
      "f64",          "i64",      "f16",         "bf16",        "map",
      "evaluations",  "choice",   "permutation", "distinct",    "median",
      "cumsum",       "scatter",  "sort_by",     "scatter_add", "scatter_min",
      "searchsorted", "cholesky", "pareto_rank", "solve",       "eigh"};
  if (Variable *variable = scope.find(name.text()))
    return *variable;
  if (llvm::is_contained(planned, name.text()))
    context.fail(name, fmt::format("'{}' is not supported yet", name.text()));
  std::vector<std::string> known;
  for (Scope *each = &scope; each; each = each->parent)
    for (const auto &entry : each->variables)
      known.emplace_back(entry.first);
  context.fail(name, fmt::format("'{}' is not defined", name.text()),
               suggestName(name.text(), known));
}

static Object member(Context &context, const Object &owner, Span name) {
  if (const auto *module = owner.as<Module>())
    return lookUp(context, *module->scope, name).value;
  ArrayRef<int64_t> shape = shapeOf(toTensor(context, owner));
  evo::GraphBuilder graph = context.at(name);
  if (name.text() == "size")
    return {graph.intConstant(elementCount(shape))};
  if (name.text() == "ndim")
    return {graph.intConstant(shape.size())};
  if (name.text() != "shape")
    context.fail(name, fmt::format("a tensor has no '{}'", name.text()),
                 "it has shape, size and ndim; the rest are functions, as in sum(x)");
  List sizes;
  for (int64_t extent : shape)
    sizes.items.push_back({graph.intConstant(extent), name});
  return {sizes};
}

/// On scalars, `and` and `or` short-circuit. Nothing but a check could tell, so the right side is
/// computed anyway and its checks are held back.
static Value logical(Context &context, Scope &scope, const Expr &expr) {
  Object left = evaluate(context, scope, expr.operands[0]);
  auto evaluations = [&] { return context.phase.evaluations ? *context.phase.evaluations : 0; };
  uint64_t evaluationsBefore = evaluations();
  size_t firstCheck = context.checks.size();
  Object right = evaluate(context, scope, expr.operands[1]);
  Value result = applyBinary(context, expr.token, left, right);
  if (rankOf(result) > 0)
    return result;
  if (evaluations() != evaluationsBefore)
    context.fail(right.span, "calling an objective only on a condition is not supported yet");

  OpBuilder::InsertionGuard restore(context.builder);
  for (evo::CheckOp check : llvm::drop_begin(context.checks, firstCheck)) {
    context.builder.setInsertionPoint(check);
    evo::GraphBuilder graph = context.at(expr.token);
    Value reached = *left.as<Value>();
    if (expr.token.text() == "or")
      reached = graph.apply(evo::Fn::Not, reached);
    check.getConditionMutable().assign(graph.apply(evo::Fn::And, {reached, check.getCondition()}));
  }
  return result;
}

static Object evaluateCall(Context &context, Scope &scope, const Expr &expr) {
  Object callee = evaluate(context, scope, expr.operands.front());
  callee.span = expr.operands.front().span;
  std::vector<Argument> arguments;
  for (const Expr &argument : llvm::drop_begin(expr.operands)) {
    if (argument.kind == Expr::Kind::NamedArgument)
      arguments.push_back({argument.token, evaluate(context, scope, argument.operands.front())});
    else
      arguments.push_back({std::nullopt, evaluate(context, scope, argument)});
  }
  return call(context, expr.span, callee, arguments);
}

static Object evaluateIndex(Context &context, Scope &scope, const Expr &expr) {
  Object source = evaluate(context, scope, expr.operands.front());
  std::vector<Subscript> subscripts;
  for (const Expr &entry : llvm::drop_begin(expr.operands)) {
    if (entry.kind != Expr::Kind::Slice) {
      subscripts.push_back({evaluate(context, scope, entry)});
      continue;
    }
    auto part = [&](size_t index) { return evaluate(context, scope, entry.operands[index]); };
    subscripts.push_back({{None{}, entry.span}, std::array{part(0), part(1), part(2)}});
  }
  return applySubscripts(context, expr.span, source, subscripts);
}

static Object evaluateContent(Context &context, Scope &scope, const Expr &expr) {
  auto operand = [&](size_t index) { return evaluate(context, scope, expr.operands[index]); };
  switch (expr.kind) {
  case Expr::Kind::Number:
    return {readNumber(expr.token)};
  case Expr::Kind::Text:
    return {Text{expr.token.text().substr(1, expr.token.text().size() - 2)}};
  case Expr::Kind::Name:
    return lookUp(context, scope, expr.token).value;
  case Expr::Kind::List: {
    List list;
    for (size_t index = 0; index < expr.operands.size(); ++index)
      list.items.push_back(operand(index));
    return {list};
  }
  case Expr::Kind::Unary:
    return applyUnary(context, expr.token, operand(0));
  case Expr::Kind::Binary: {
    if (expr.token.text() == "and" || expr.token.text() == "or")
      return {logical(context, scope, expr)};
    Object left = operand(0);
    return {applyBinary(context, expr.token, left, operand(1))};
  }
  case Expr::Kind::Member:
    return member(context, operand(0), expr.token);
  case Expr::Kind::Call:
    return evaluateCall(context, scope, expr);
  case Expr::Kind::Index:
    return evaluateIndex(context, scope, expr);
  case Expr::Kind::Function:
    return {Closure{expr.function.get(), &scope}};
  default:
    return {};
  }
}

Object evaluate(Context &context, Scope &scope, const Expr &expr) {
  Object object = evaluateContent(context, scope, expr);
  if (expr.kind != Expr::Kind::Name && !object.as<Literal>())
    context.countStep(expr.span);
  // Inside the library an argument keeps the user's span, so that errors can point at it.
  if (!expr.span.is(SourceFile::Kind::Library) || !object.span.file)
    object.span = expr.span;
  return object;
}

} // namespace evoc::frontend
