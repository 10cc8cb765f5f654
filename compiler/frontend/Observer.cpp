#include "compiler/frontend/Observer.h"

#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Records.h"
#include "compiler/frontend/Recovery.h"

using namespace mlir;

namespace evoc::frontend {

static auto statementsOf(ArrayRef<Stmt> statements, Stmt::Kind kind) {
  return llvm::make_filter_range(statements, [=](const Stmt &stmt) { return stmt.kind == kind; });
}

/// The operands of an expression that cannot be functions.
static ArrayRef<Expr> tensorOperandsOf(const Expr &expr, const Scope &program) {
  using Kind = Expr::Kind;
  if (expr.kind != Kind::Call)
    return llvm::is_contained({Kind::Unary, Kind::Binary, Kind::Index, Kind::Member}, expr.kind) &&
                   expr.token.text() != "==" && expr.token.text() != "!="
               ? ArrayRef(expr.operands)
               : ArrayRef<Expr>();
  const Expr &callee = expr.operands.front();
  const bool takesTensors =
      callee.kind == Kind::Name && !program.variables.contains(callee.token.text()) &&
      !llvm::is_contained({"map", "fold", "kind", "has", "text"}, callee.token.text());
  return takesTensors ? ArrayRef(expr.operands).drop_front() : ArrayRef<Expr>();
}

Observer::Observer(Context &context, Scope &scope, ArrayRef<Stmt> statements,
                   const Scope &generation)
    : context(context), scope(scope), statements(statements), view(context.newScope(&scope)) {
  std::set<std::string_view> tracks, mentioned, perhapsFunctions;
  for (Stmt::Kind kind : {Stmt::Kind::Track, Stmt::Kind::Stop}) {
    for (const Stmt &stmt : statementsOf(statements, kind)) {
      std::set<const Expr *> tensors{&stmt.value};
      walkExprs(stmt.value, [&](const Expr &expr) {
        for (const Expr &operand : tensorOperandsOf(expr, scope))
          tensors.insert(&operand);
        if (expr.kind == Expr::Kind::Name && !tracks.contains(expr.token.text()))
          mentioned.insert(expr.token.text());
        if (expr.kind == Expr::Kind::Name && !tensors.contains(&expr))
          perhapsFunctions.insert(expr.token.text());
      });
      tracks.insert(stmt.name.text());
    }
  }
  for (const auto &[name, variable] : generation.variables) {
    const Variable *hidden = scope.find(name);
    const bool hidesIdleBuiltin = hidden && !scope.variables.contains(name) &&
                                  !perhapsFunctions.contains(name) && hidden->value.isFunction() &&
                                  !hidden->value.as<TypeName>();
    if (mentioned.contains(name) && (!hidden || hidesIdleBuiltin))
      view.variables.emplace(name, variable).first->second.wasRead = false;
  }
  namesGeneration = !view.variables.empty() || context.mayPrint;
}

void Observer::noteReads(const Stmt &stmt) {
  bool isDependent = false;
  for (auto &[name, variable] : view.variables)
    isDependent |= std::exchange(variable.wasRead, false);
  for (const Stmt *earlier : dependents)
    if (earlier->kind == Stmt::Kind::Track)
      isDependent |= std::exchange(scope.variables.at(earlier->name.text()).wasRead, false);
  if (isDependent)
    dependents.insert(&stmt);
}

void Observer::track(const Stmt &stmt, bool isAgain) {
  ProgramInfo &info = context.info;
  if (stmt.name.text() == "generation")
    context.fail(stmt.name,
                 "a track cannot be named 'generation', which is a column of every trace");
  const auto tensors = declareRunTime(context, scope, view, stmt);
  noteReads(stmt);
  view.variables.erase(stmt.name.text());
  for (auto [place, field] : llvm::enumerate(tensors)) {
    const auto &[name, tensor] = field;
    if (!isAgain) {
      const TensorType type = reference::toTensorType(tensor.getType());
      numbers[&stmt].push_back(info.tracks.size());
      info.tracks.push_back({name, type, info.trackSlotBytes});
      info.trackSlotBytes += llvm::alignTo(type.bytes(), trackAlignmentBytes);
    }
    evo::TrackOp::create(context.builder, context.locate(stmt.name), tensor, name,
                         numbers[&stmt][place]);
  }
}

void Observer::leaveBlank(const Stmt &stmt) {
  evo::GraphBuilder graph = context.at(stmt.name);
  for (size_t number : numbers[&stmt]) {
    const TrackInfo &track = context.info.tracks[number];
    const Type element =
        toElementType(context, context.core->find(nameOf(track.type.element))->value);
    Value blank =
        graph.broadcast(graph.number(element, isa<FloatType>(element) ? NAN : 0), track.type.shape);
    evo::TrackOp::create(context.builder, context.locate(stmt.name), blank, track.name, number);
  }
}

Value Observer::evaluateStop(const Stmt &stmt) {
  Object object = evaluate(context, view, stmt.value);
  noteReads(stmt);
  Value condition = toTensorOf(context, object, context.builder.getI1Type(), "a stop condition");
  if (rankOf(condition) > 0)
    context.fail(object.span,
                 fmt::format("a stop condition must be one bool, but this is {}",
                             describe(context, {condition})),
                 "write any(...) or all(...)");
  return condition;
}

void Observer::observe(bool isAgain) {
  context.place.draws = nullptr;
  context.place.countsEvaluations = false;
  const std::set<const Stmt *> leftOut = std::exchange(dependents, {});
  for (const Stmt &stmt : statementsOf(statements, Stmt::Kind::Track)) {
    if (leftOut.contains(&stmt))
      leaveBlank(stmt);
    else
      attempt(context, scope, stmt, [&] { track(stmt, isAgain); });
  }
  // Stops take the last numbers, so that a fault in the same generation is the one reported.
  SmallVector<std::pair<Span, Value>> stops;
  for (const Stmt &stmt : statementsOf(statements, Stmt::Kind::Stop))
    if (!leftOut.contains(&stmt))
      attempt(context, scope, stmt, [&] { stops.emplace_back(stmt.name, evaluateStop(stmt)); });
  for (auto [span, condition] : stops)
    context.stopWhen(span, condition);
}

void Observer::observeStart() {
  view.variables.clear();
  if (context.errors.empty() && !context.sketches)
    observe(/*isAgain=*/true);
}

} // namespace evoc::frontend
