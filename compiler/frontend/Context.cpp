#include "compiler/frontend/Context.h"

#include "compiler/frontend/Logging.h"

#include <mlir/Transforms/RegionUtils.h>

using namespace mlir;

namespace evoc::frontend {

static bool inLibrary(Span span) { return span.is(SourceFile::Kind::Library); }

Span Context::userSpan(Span span) const {
  for (auto call = calls.rbegin(); inLibrary(span) && call != calls.rend(); ++call)
    span = call->span;
  return span;
}

Location Context::locate(Span span, const std::string &label) {
  Location place = builder.getUnknownLoc();
  if (span.is(SourceFile::Kind::User)) {
    place =
        FileLineColLoc::get(builder.getContext(), span.file->path(), span.line(), span.column());
  } else if (!calls.empty() && (inLibrary(span) || span.is(SourceFile::Kind::Imported))) {
    StringAttr &name = moduleNames[span.file];
    const StringRef path = span.file->path();
    if (!name)
      name = inLibrary(span) ? builder.getStringAttr("<" + path.rsplit('.').first + ">")
                             : builder.getStringAttr(path);
    place = FileLineColLoc::get(name, span.line(), 0);
  }
  if (!calls.empty())
    place = CallSiteLoc::get(place, calls.back().caller);
  return label.empty() ? place : NameLoc::get(builder.getStringAttr(label), place);
}

void Context::fail(Span span, std::string message, std::string hint,
                   std::vector<Label> labels) const {
  Diagnostic error{userSpan(span), std::move(message), std::move(hint), std::move(labels)};
  for (const OpenCall &call : llvm::reverse(calls)) {
    if (inLibrary(call.span) || call.span.contains(error.span))
      continue;
    error.notes.push_back(
        {call.span, fmt::format("in this call of '{}'", call.function->name.text())});
  }
  throw Diagnostic(error);
}

void Context::addCheck(Span span, Value condition, const std::string &message, bool isStop) {
  constexpr size_t mostLineBytes = 1000;
  evo::CheckOp::create(builder, locate(span), condition, message, info.checks.size());
  Span where = userSpan(span);
  info.checks.push_back({isStop, message, where.file->path(), where.line(), where.column(),
                         std::string(where.file->line(where.line()).substr(0, mostLineBytes))});
}

void Context::warn(Span span, std::string message, std::string hint) {
  const Diagnostic warning{userSpan(span), std::move(message), std::move(hint)};
  if (llvm::none_of(warnings, [&](const Diagnostic &old) { return old.repeats(warning); }))
    warnings.push_back(warning);
}

void Context::addFault(Span span, Value fault) {
  if (!place.faulted)
    return;
  evo::GraphBuilder graph = at(span);
  place.faulted = graph.apply(evo::Fn::Or, {place.faulted, graph.any(fault)});
}

void Context::forbid(Span span, Value fault, const std::string &message) {
  const reference::Array *known = constants.evaluateIfQuick(fault);
  if (known && llvm::none_of(*known, [](reference::Element each) { return each.isTrue(); }))
    return;
  if (known && !place.isConditional)
    fail(span, message);
  forbidAtRunTime(span, fault, message);
}

void Context::forbidAtRunTime(Span span, Value fault, const std::string &message) {
  if (witnessedCheck == info.checks.size())
    logWitness(*this, span, fault);
  addCheck(span, fault, message, /*isStop=*/false);
  addFault(span, fault);
}

void Context::stopWhen(Span span, Value condition) {
  addCheck(span, condition, "stop when", /*isStop=*/true);
}

Value Context::keyOf(DrawScope &scope, Span span) {
  if (scope.key)
    return scope.key;
  Value outerKey = keyOf(*scope.outer, span);
  OpBuilder::InsertionGuard restore(builder);
  builder.setInsertionPointToStart(scope.body);
  evo::GraphBuilder graph = at(span);
  Value site = graph.intConstant(scope.outer->nextSite++);
  Value index = scope.index ? scope.index : graph.intConstant(0);
  return scope.key = graph.apply(evo::Fn::DeriveKey, {outerKey, index, scope.generation, site});
}

Value Context::draw(Span span, evo::Distribution distribution, Type element,
                    ArrayRef<int64_t> shape) {
  if (!place.draws)
    fail(span, "a track or a stop condition cannot draw random numbers",
         "draw in the generation block and keep the value in a state, or draw inside 'with "
         "seed(k)'");
  Value key = keyOf(*place.draws, span);
  return at(span).random(distribution, element, key, place.draws->generation,
                         place.draws->nextSite++, shape);
}

void Context::countStep(Span span, int64_t steps) {
  constexpr int64_t maxSteps = 100'000;
  stepsTaken += steps;
  givesUp |= stepsTaken > maxSteps;
  if (stepsTaken > maxSteps)
    fail(span,
         fmt::format("with its calls expanded, the program has more than {} operations", maxSteps),
         "a loop is compiled once, however often it runs");
}

void Context::addEvaluations(Span span, Value count) {
  if (place.countsEvaluations)
    place.evaluations.back() = at(span).apply(evo::Fn::Add, {place.evaluations.back(), count});
}

Value Context::evaluations(Span span) {
  readsEvaluations = true;
  Value total = place.evaluations.front();
  for (Value part : llvm::drop_begin(place.evaluations))
    total = at(span).apply(evo::Fn::Add, {total, part});
  return total;
}

Value Context::reach(Span span, Value value) {
  IRMapping copies;
  auto copy = [&](auto &self, Value needed) -> void {
    if (copies.contains(needed) ||
        needed.getParentRegion()->isAncestor(builder.getInsertionBlock()->getParent()))
      return;
    if (!constants.isConstant(needed))
      fail(span,
           fmt::format("'{}' belongs to a call that is over, or to one row of it", span.text()),
           "keep the value in a field of the record, and pass it to the function");
    Operation *op = needed.getDefiningOp();
    llvm::SetVector<Value> inputs(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
    for (Value input : inputs)
      self(self, input);
    countStep(span);
    builder.clone(*op, copies);
    origins[copies.lookup(needed)] = origins.lookup(needed);
  };
  copy(copy, value);
  return copies.lookupOrDefault(value);
}

int Context::lineOf(Span span) const {
  for (auto call = calls.rbegin(); !span.is(SourceFile::Kind::User) && call != calls.rend(); ++call)
    span = call->span;
  return span.is(SourceFile::Kind::User) ? span.line() : 0;
}

} // namespace evoc::frontend
