#include "compiler/frontend/Loops.h"

#include "compiler/frontend/Arithmetic.h"
#include "compiler/frontend/Control.h"
#include "compiler/frontend/Logging.h"
#include "compiler/frontend/Untyped.h"

#include <llvm/Support/SaveAndRestore.h>

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::frontend {
namespace {

using Kind = Stmt::Kind;

/// Whether a statement of that kind stands in the block, outside any further loop.
bool holdsJump(ArrayRef<Stmt> block, Kind jump) {
  return llvm::any_of(block, [&](const Stmt &stmt) {
    return stmt.kind == jump || (stmt.kind != Kind::For && stmt.kind != Kind::While &&
                                 (holdsJump(stmt.body, jump) || holdsJump(stmt.otherwise, jump)));
  });
}

class LoopBuilder {
public:
  LoopBuilder(Context &context, Scope &scope, const Stmt &loop)
      : context(context), outer(scope), loop(loop), graph(context.at(loop.name)) {
    addAssigned(scope, loop.body, carried);
  }

  Jumps buildWhile() {
    Value entry = evaluateCondition(context, outer, loop);
    Loop open(context, loop.name, Loop::Kind::Open, carried.getArrayRef());
    enterLevel(context, open.counter(), "pass ");
    const Jumps jumps = runBlock(context.newScope(&outer), loop.body);
    Value again;
    if (Value ends = either(jumps.breaks, jumps.returns)) {
      // After a jump the condition may be a fault.
      Value goesOn = graph.apply(Fn::Not, ends);
      Loop branch(context, loop.name, Loop::Kind::Branch);
      again = branch.close(goesOn, evaluateCondition(context, outer, loop)).front();
    } else {
      again = evaluateCondition(context, outer, loop);
    }
    Jumps after = leave(open, {entry, again}, jumps);
    if (after.result && !jumps.breaks && isEndless())
      after.returns = graph.boolConstant(true);
    return after;
  }

  Jumps buildFor() {
    const Type whole = context.builder.getI32Type();
    Value first = evaluateScalar(context, outer, loop.value, whole, "the start of a range");
    Value end = evaluateScalar(context, outer, loop.other, whole, "the end of a range");
    const bool mayEnd = holdsJump(loop.body, Kind::Break) || findReturn(loop);
    Value entry = mayEnd ? graph.apply(Fn::Less, {first, end}) : Value();
    Loop counted(context, loop.name, mayEnd ? Loop::Kind::Open : Loop::Kind::Counted,
                 carried.getArrayRef(), mayEnd ? first : Value());
    Scope &inner = context.newScope(&outer);
    inner.variables[loop.name.text()] = {{counted.counter(), loop.name}, Kind::Let, loop.name};
    sketch(context, loop.name, {counted.counter()});
    enterLevel(context, counted.counter(), fmt::format("{} = ", loop.name.text()));
    const Jumps jumps = runBlock(inner, loop.body);
    if (!mayEnd)
      return leave(counted, {first, end}, jumps);

    const reference::Array *from = context.constants.evaluateIfQuick(first),
                           *to = context.constants.evaluateIfQuick(end);
    if (const int64_t trips =
            from && to ? int64_t{to->front().integer()} - from->front().integer() : 0;
        trips > 0 && trips <= INT32_MAX)
      counted.limitTrips(trips);
    Value again = graph.apply(Fn::Less, {graph.apply(Fn::Add, counted.counter(), 1), end});
    if (Value ends = either(jumps.breaks, jumps.returns))
      again = graph.apply(Fn::And, {again, graph.apply(Fn::Not, ends)});
    return leave(counted, {entry, again}, jumps);
  }

private:
  bool isEndless() const {
    const Variable *named =
        loop.value.kind == Expr::Kind::Name ? outer.find(loop.value.token.text()) : nullptr;
    return named && named->kind == Kind::Const && isSure(context, *named->value.as<Value>());
  }

  Jumps leave(Loop &closing, ValueRange control, const Jumps &jumps) {
    return carryOut(context, loop.name, closing, control,
                    {.returns = jumps.returns, .result = jumps.result});
  }

  Value either(Value a, Value b) { return a && b ? graph.apply(Fn::Or, {a, b}) : a ? a : b; }

  /// Of two ways, of which at most one has jumped.
  Jumps merge(const Jumps &a, const Jumps &b) {
    return {either(a.continues, b.continues), either(a.breaks, b.breaks),
            either(a.returns, b.returns),
            a.result && b.result
                ? choose(context, b.result->span, {a.returns, loop.name}, *a.result, *b.result)
            : a.result ? a.result
                       : b.result};
  }

  Jumps runBlockIf(Value condition, Scope &scope, ArrayRef<Stmt> block) {
    if (block.empty())
      return {};
    Variables variables;
    addAssigned(scope, block, variables);
    Loop branch(context, block.front().span, Loop::Kind::Branch, variables.getArrayRef());
    return carryOut(context, block.front().span, branch, condition, runBlock(scope, block));
  }

  Jumps runBlock(Scope &scope, ArrayRef<Stmt> block) {
    for (auto [number, stmt] : llvm::enumerate(block)) {
      Jumps jumps = run(scope, stmt);
      Value hasLeft = either(either(jumps.continues, jumps.breaks), jumps.returns);
      if (!hasLeft)
        continue;
      if (isSure(context, hasLeft))
        return jumps;
      constexpr int mostNested = 500;
      llvm::SaveAndRestore deeper(nesting, nesting + 1);
      if (nesting > mostNested)
        context.fail(stmt.name,
                     fmt::format("a pass of a loop can have at most {} jumps", mostNested));
      return merge(jumps,
                   runBlockIf(graph.apply(Fn::Not, hasLeft), scope, block.drop_front(number + 1)));
    }
    return {};
  }

  Jumps runIf(Scope &scope, const Stmt &stmt) {
    Value condition = evaluateCondition(context, scope, stmt);
    if (context.constants.isConstant(condition)) {
      const bool holds = toConstantBool(context, {condition, stmt.value.span}, "the condition");
      return runBlock(context.newScope(&scope), holds ? stmt.body : stmt.otherwise);
    }
    const Jumps taken = runBlockIf(condition, context.newScope(&scope), stmt.body);
    return merge(taken, runBlockIf(graph.apply(Fn::Not, condition), context.newScope(&scope),
                                   stmt.otherwise));
  }

  Jumps run(Scope &scope, const Stmt &stmt) {
    if (!holdsJump(stmt, Kind::Break) && !holdsJump(stmt, Kind::Continue) && !findReturn(stmt)) {
      execute(context, scope, stmt);
      return {};
    }
    context.countStep(stmt.name);
    switch (stmt.kind) {
    case Kind::Continue:
      return {.continues = graph.boolConstant(true)};
    case Kind::Break:
      return {.breaks = graph.boolConstant(true)};
    case Kind::Return:
      return {.returns = graph.boolConstant(true), .result = evaluateReturn(context, scope, stmt)};
    case Kind::If:
      return runIf(scope, stmt);
    case Kind::WithSeed: {
      DrawScope draws = seededDraws(context, scope, stmt);
      llvm::SaveAndRestore inside(context.place.draws, &draws);
      return runBlock(context.newScope(&scope), stmt.body);
    }
    case Kind::For:
    case Kind::While:
      return runLoop(context, scope, stmt);
    default:
      context.fail(stmt.name, "this belongs at the top level of the program");
    }
  }

  Context &context;
  Scope &outer;
  const Stmt &loop;
  evo::GraphBuilder graph;
  Variables carried;
  int nesting = 0;
};

} // namespace

Jumps runLoop(Context &context, Scope &scope, const Stmt &stmt) {
  LoopBuilder builder(context, scope, stmt);
  return stmt.kind == Kind::While ? builder.buildWhile() : builder.buildFor();
}

Jumps carryOut(Context &context, Span span, Loop &loop, ValueRange control, Jumps jumps) {
  // A number as written, or a constant, can still take the type of another result.
  const Value *tensor = jumps.result ? jumps.result->as<Value>() : nullptr;
  const bool isConstant = tensor && elementTypeOf(*tensor).isF32() && isUntyped(context, *tensor);
  const bool isMadeHere = jumps.result && !jumps.result->as<Literal>() && !isConstant;
  SmallVector<Value> outputs;
  if (isMadeHere)
    outputs = tensorsOf(*(jumps.result = toRunTime(context, *jumps.result)));
  const std::array flags{&jumps.continues, &jumps.breaks, &jumps.returns};
  for (Value *flag : flags)
    if (*flag)
      outputs.push_back(*flag);
  outputs = loop.close(control, outputs);
  const Value *next = outputs.begin();
  if (isMadeHere)
    replaceTensors(*jumps.result, [&](Value) { return *next++; });
  else if (isConstant)
    jumps.result->content = context.reach(span, *tensor);
  for (Value *flag : flags)
    if (*flag)
      *flag = *next++;
  return jumps;
}

bool isSure(Context &context, Value flag) {
  const reference::Array *known = context.constants.evaluateIfQuick(flag);
  return known && known->front().isTrue();
}

} // namespace evoc::frontend
