// Removes the values that a loop carries unchanged or in vain, and the results of a map that
// nothing needs. Needs the roles inlined. Guarantees that every check and external call stays, with
// all that it needs. A state that is one constant throughout is no longer read.
#include "compiler/transforms/Passes.h"

#include <llvm/ADT/BitVector.h>

using namespace mlir;

namespace evoc::transforms {

#define GEN_PASS_DEF_PRUNEREGIONSPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

Value yielded(Operation *op, unsigned number) {
  return bodyOf(op).getTerminator()->getOperand(number);
}

/// The values that a state, a track, a check or an external call depends on.
class Liveness {
public:
  explicit Liveness(evo::ProgramOp program) {
    program.walk([&](Operation *op) {
      const bool endsPhase = isa<evo::YieldOp>(op) && isa<evo::LoopOp>(op->getParentOp());
      if (!endsPhase && !isa<evo::LoopOp>(op) && !hasEffect<MemoryEffects::Write>(op))
        return;
      llvm::append_range(pending, op->getOperands());
      for (Operation *outer = op; outer; outer = outer->getParentOp())
        if (isa<evo::CarryingOp>(outer))
          needControl(outer);
    });
    while (!pending.empty())
      if (Value value = pending.pop_back_val(); live.insert(value).second)
        follow(value);
  }

  bool isLive(Value value) const { return live.contains(value); }

private:
  /// What decides how often the body runs.
  void needControl(Operation *loop) {
    if (isa<evo::WhileOp>(loop))
      pending.push_back(loop->getResult(0));
    llvm::append_range(pending, loop->getOperands().drop_back(loop->getNumResults()));
  }

  void followCarried(evo::CarryingOp loop, Value value) {
    needControl(loop);
    auto argument = dyn_cast<BlockArgument>(value);
    if (OpResult result = argument ? loop.getTiedLoopResult(argument) : cast<OpResult>(value))
      pending.append(
          {result, loop.getTiedLoopInit(result)->get(), yielded(loop, result.getResultNumber())});
  }

  void follow(Value value) {
    auto argument = dyn_cast<BlockArgument>(value);
    Operation *op = argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
    unsigned number = argument ? argument.getArgNumber() : cast<OpResult>(value).getResultNumber();
    if (auto loop = dyn_cast<evo::CarryingOp>(op))
      followCarried(loop, value);
    else if (isa<evo::MapOp>(op) && !argument)
      pending.push_back(yielded(op, number));
    else if (isa<evo::MapOp>(op) && number > 0)
      pending.push_back(op->getOperand(number - 1));
    else if (!argument)
      llvm::append_range(pending, op->getOperands());
  }

  SmallVector<Value> pending;
  DenseSet<Value> live;
};

/// A dropped result must have no use left but dead ones.
void dropResults(Operation *op, const llvm::BitVector &dropped) {
  SmallVector<Value> kept;
  llvm::BitVector arguments(bodyOf(op).getNumArguments()), operands(op->getNumOperands());
  for (OpResult result : op->getResults()) {
    if (!dropped[result.getResultNumber()]) {
      kept.push_back(result);
    } else if (auto loop = dyn_cast<evo::CarryingOp>(op)) {
      OpOperand *initial = loop.getTiedLoopInit(result);
      BlockArgument argument = loop.getTiedLoopRegionIterArg(result);
      result.replaceAllUsesWith(initial->get());
      argument.replaceAllUsesWith(initial->get());
      arguments.set(argument.getArgNumber());
      operands.set(initial->getOperandNumber());
    }
  }
  bodyOf(op).getTerminator()->eraseOperands(dropped);
  bodyOf(op).eraseArguments(arguments);
  op->eraseOperands(operands);
  Operation *pruned = evo::rebuild(op, op->getOperands(), ValueRange(kept).getTypes());
  for (auto [old, result] : llvm::zip(kept, pruned->getResults()))
    old.replaceAllUsesWith(result);
  op->erase();
}

bool isOneKnownValue(Value value) {
  Operation *op = value.getDefiningOp();
  while (isa<evo::ViewOp, evo::ReshapeOp>(op))
    op = op->getOperand(0).getDefiningOp();
  return isa<evo::ConstantOp>(op) && rankOf(op->getResult(0)) == 0;
}

/// Such as an algorithm's bounds. The state stays, for the user to see.
void bypassConstantStates(evo::LoopOp loop) {
  for (BlockArgument state : bodyOf(loop).getArguments()) {
    Value initial = loop.getInitial()[state.getArgNumber()];
    OpOperand &next = bodyOf(loop).getTerminator()->getOpOperand(state.getArgNumber());
    if (next.get() == state && isOneKnownValue(initial))
      state.replaceUsesWithIf(initial, [&](OpOperand &use) { return &use != &next; });
  }
}

} // namespace

EVOC_PASS(PruneRegionsPass) {
  evo::ProgramOp program = getOperation();
  bypassConstantStates(program.getLoop());
  Liveness liveness(program);
  SmallVector<std::pair<Operation *, llvm::BitVector>> plans;
  program.walk([&](evo::CarryingOp loop) {
    llvm::BitVector dropped(loop->getNumResults());
    for (unsigned number = isa<evo::WhileOp>(loop) ? 1 : 0; number < dropped.size(); ++number)
      dropped[number] = !liveness.isLive(loop->getResult(number)) ||
                        yielded(loop, number) == loop.getRegionIterArgs()[number];
    if (dropped.any())
      plans.emplace_back(loop, dropped);
  });
  for (auto &[loop, dropped] : plans)
    dropResults(loop, dropped);

  eraseDeadOps(program);
  program.walk([](evo::MapOp map) {
    llvm::BitVector dropped;
    for (Value result : map.getResults())
      dropped.push_back(result.use_empty());
    if (dropped.any())
      dropResults(map, dropped);
  });
  eraseDeadOps(program);
}

} // namespace evoc::transforms
