#include "compiler/frontend/Context.h"

using namespace mlir;

namespace evoc::frontend {

static bool inLibrary(Span span) { return span.is(SourceFile::Kind::Library); }

Span Context::userSpan(Span span) const {
  for (auto call = calls.rbegin(); inLibrary(span) && call != calls.rend(); ++call)
    span = call->span;
  return span;
}

Location Context::locate(Span span, const std::string &label) {
  if (!span.is(SourceFile::Kind::User))
    return calls.empty() ? builder.getUnknownLoc() : calls.back().caller;
  Location place =
      FileLineColLoc::get(builder.getContext(), span.file->path(), span.line(), span.column());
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
  checks.push_back(
      evo::CheckOp::create(builder, locate(span), condition, message, info.checks.size()));
  Span place = userSpan(span);
  info.checks.push_back({isStop, message, place.file->path(), place.line(), place.column(),
                         std::string(place.file->line(place.line()))});
}

void Context::forbid(Span span, Value fault, const std::string &message) {
  const reference::Array *known = constants.evaluate(fault);
  if (!known)
    addCheck(span, fault, message, /*isStop=*/false);
  else if (llvm::any_of(*known, [](reference::Element each) { return each.isTrue(); }))
    fail(span, message);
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
  return scope.key = graph.apply(evo::Fn::DeriveKey,
                                 {outerKey, scope.body->getArgument(1), phase.generation, site});
}

Value Context::draw(Span span, evo::Distribution distribution, ArrayRef<int64_t> shape) {
  if (!phase.draws)
    fail(span, "a track or a stop condition cannot draw random numbers",
         "draw in the generation block, and keep the value in a state");
  Value key = keyOf(*phase.draws, span);
  return at(span).random(distribution, key, phase.generation, phase.draws->nextSite++, shape);
}

void Context::countStep(Span span) {
  constexpr int64_t maxSteps = 50'000;
  if (++steps > maxSteps)
    fail(span,
         fmt::format("with its calls expanded, the program has more than {} operations", maxSteps));
}

} // namespace evoc::frontend
