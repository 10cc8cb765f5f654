// Folds ops, and constants through the interpreter, and uses ranges to drop clamps, choices and
// checks.
// Guarantees that a check goes only if it can never hold, and that no arithmetic on reals is
// rearranged.
#include "compiler/analysis/Ranges.h"
#include "compiler/reference/Constants.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"

using namespace mlir;

namespace evoc::transforms {

#define GEN_PASS_DEF_SIMPLIFYPASS
#include <compiler/transforms/Passes.h.inc>

/// Scalars and written-out lists. Any other tensor is cheaper to compute than to keep.
static bool isWorthFolding(Operation *op) {
  constexpr int64_t maxListElements = 4096;
  Value result = op->getResult(0);
  if (isa<evo::ConstantOp>(op) || op->getNumRegions() > 0)
    return false;
  return rankOf(result) == 0 ||
         (isa<evo::ConcatOp>(op) && elementCount(shapeOf(result)) <= maxListElements);
}

/// If it is known from which end the index counts.
static Value simplifyIndex(evo::GraphBuilder &graph, evo::ApplyOp op, Ranges &ranges) {
  Value index = op.getInputs()[0], extent = op.getInputs()[1];
  const Range range = ranges.of(index), length = ranges.of(extent);
  if (range.high < 0 && range.low >= -length.low)
    return graph.apply(evo::Fn::Add, {index, extent});
  if (range.low >= 0 && length.isExact())
    return graph.apply(evo::Fn::Minimum, {index, graph.intConstant(length.low - 1)});
  return {};
}

/// Such as `(i + 1) % n`, which wraps at most once and so needs no division.
static Value simplifyMod(evo::GraphBuilder &graph, evo::ApplyOp op, Ranges &ranges) {
  using evo::Fn;
  Value x = op.getInputs()[0], divisor = op.getInputs()[1];
  const Range range = ranges.of(x);
  const int64_t least = ranges.of(divisor).low;
  if (!elementTypeOf(op).isInteger(32) || least <= 0)
    return {};
  if (range.low >= 0 && range.high < least)
    return x;
  Value wrapped;
  if (range.low >= 0 && range.high < 2 * least)
    wrapped = graph.apply(
        Fn::Where, {graph.apply(Fn::Less, {x, divisor}), x, graph.apply(Fn::Sub, {x, divisor})});
  else if (range.low >= -least && range.high < least)
    wrapped = graph.apply(Fn::Index, {x, divisor});
  return wrapped;
}

static Value findSimpler(Operation *op, reference::Constants &constants, Ranges &ranges) {
  OpBuilder builder(op);
  evo::GraphBuilder graph(builder, op->getLoc());
  Value result = op->getResult(0);
  if (isWorthFolding(op))
    if (const reference::Array *value = constants.evaluateIfQuick(result))
      return graph.constant(reference::toAttribute(*value, result.getType()));

  if (SmallVector<Value> folded; succeeded(builder.tryFold(op, folded)) && !folded.empty())
    return folded.front();
  if (isa<evo::ReduceOp>(op) && elementTypeOf(result).isInteger(32) && ranges.of(result).isExact())
    return graph.broadcast(graph.intConstant(ranges.of(result).low), shapeOf(result));
  auto apply = dyn_cast<evo::ApplyOp>(op);
  if (!apply)
    return {};
  Value simpler = ranges.chosenInput(apply);
  if (!simpler && apply.getFn() == evo::Fn::Index)
    simpler = simplifyIndex(graph, apply, ranges);
  if (!simpler && elementTypeOf(result).isInteger(1) && ranges.of(result).isExact())
    simpler = graph.boolConstant(ranges.of(result).low);
  return simpler ? graph.broadcast(simpler, shapeOf(result)) : Value();
}

EVOC_PASS(SimplifyPass) {
  evo::ProgramOp program = getOperation();
  eraseDeadOps(program);
  reference::Constants constants;
  Ranges ranges;
  program.walk([&](Operation *op) {
    if (auto check = dyn_cast<evo::CheckOp>(op)) {
      if (ranges.of(check.getCondition()).high == 0)
        check.erase();
    } else if (op->getNumResults() == 1) {
      if (Value simpler = findSimpler(op, constants, ranges))
        op->getResult(0).replaceAllUsesWith(simpler);
    }
  });
  // Last, since the range of a remainder is plainer than that of what takes its place.
  program.walk([&](evo::ApplyOp op) {
    OpBuilder builder(op);
    evo::GraphBuilder graph(builder, op.getLoc());
    if (Value simpler = op.getFn() == evo::Fn::Mod ? simplifyMod(graph, op, ranges) : Value())
      op.replaceAllUsesWith(graph.broadcast(simpler, shapeOf(op)));
  });
  eraseDeadOps(program);
}

} // namespace evoc::transforms
