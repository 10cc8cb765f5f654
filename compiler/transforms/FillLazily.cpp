// A row's loop may start from a large tensor of one number, such as an interpreter's stack, and use
// few of its rows. This leaves it unfilled, and carries a flag for each row that has been written.
// One that the loop writes in full needs no flags either.
// Needs the roles inlined. Guarantees that a row whose flag is clear reads as that number.
#include "compiler/analysis/Ranges.h"
#include "compiler/transforms/Passes.h"
#include "dialects/evo/GraphBuilder.h"
#include "dialects/evo/Origin.h"

using namespace mlir;
using evoc::evo::Fn;

namespace evoc::transforms {

#define GEN_PASS_DEF_FILLLAZILYPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

/// The scalar that fills the value, if it is large enough for flags to cost much less; or null.
Value fillingOf(Value value) {
  constexpr int64_t leastRows = 4, leastRowElements = 32;
  auto view = value.getDefiningOp<evo::ViewOp>();
  const bool pays = view && rankOf(view) > 1 && shapeOf(view)[0] >= leastRows &&
                    elementCount(shapeOf(view).drop_front()) >= leastRowElements;
  return pays && rankOf(view.getSource()) == 0 ? view.getSource() : Value();
}

bool isOneRow(ValueRange indices) { return indices.size() == 1 && rankOf(indices[0]) == 0; }

bool readsOneRow(Operation *op) {
  if (auto gather = dyn_cast<evo::GatherOp>(op))
    return isOneRow(gather.getIndices());
  auto view = dyn_cast<evo::ViewOp>(op);
  return view && view.getAxes().front() < 0;
}

bool writesOneRow(OpOperand &use) {
  auto scatter = dyn_cast<evo::ScatterOp>(use.getOwner());
  return scatter && &use == &scatter.getBaseMutable() && scatter.getKind() == evo::Update::Set &&
         isOneRow(scatter.getIndices()) && scatter.isUnmasked();
}

/// Whether all that follows from this use goes one row at a time, and mixes with no other tensor.
bool isUsedByRows(OpOperand &start) {
  SmallVector<OpOperand *> pending{&start};
  DenseSet<OpOperand *> yielded, awaited;
  DenseSet<Operation *> loops;
  auto follow = [&](Value value) {
    llvm::append_range(pending, llvm::make_pointer_range(value.getUses()));
  };
  while (!pending.empty()) {
    OpOperand &use = *pending.pop_back_val();
    Operation *user = use.getOwner();
    if (auto loop = dyn_cast<evo::CarryingOp>(user); loop && loops.insert(user).second) {
      awaited.insert(loop.getTiedLoopYieldedValue(loop.getTiedLoopRegionIterArg(&use)));
      follow(loop.getTiedLoopRegionIterArg(&use));
      follow(loop.getTiedLoopResult(&use));
    } else if (writesOneRow(use)) {
      follow(user->getResult(0));
    } else if (isa<evo::YieldOp>(user)) {
      yielded.insert(&use);
    } else if (!readsOneRow(user)) {
      return false;
    }
  }
  return yielded == awaited;
}

/// Gives each version of the tensor its flags.
class FlagWriter {
public:
  explicit FlagWriter(Value filling) : filling(filling) {}

  void addFlags(OpOperand &use, Value flags) {
    Operation *user = use.getOwner();
    OpBuilder builder(user);
    evo::GraphBuilder graph(builder, evo::withoutVariableName(user->getLoc()));
    if (auto loop = dyn_cast<evo::CarryingOp>(user))
      return carry(loop, use, flags);
    if (isa<evo::YieldOp>(user))
      return user->insertOperands(user->getNumOperands(), flags);
    if (auto scatter = dyn_cast<evo::ScatterOp>(user))
      return addFlags(scatter, graph.scatter(evo::Update::Set, flags, scatter.getIndices(),
                                             graph.boolConstant(true), scatter.getMask()));
    auto view = dyn_cast<evo::ViewOp>(user);
    Value row = view ? graph.intConstant(view.getOffsets().front()) : user->getOperand(1);
    Value isWritten = graph.gather(flags, row), read = user->getResult(0);
    builder.setInsertionPointAfter(user);
    Value chosen = graph.apply(Fn::Where, {isWritten, read, filling});
    read.replaceAllUsesExcept(chosen, chosen.getDefiningOp());
  }

private:
  void addFlags(Value tensor, Value flags) {
    for (OpOperand *use : llvm::to_vector(llvm::make_pointer_range(tensor.getUses())))
      addFlags(*use, flags);
  }

  void carry(evo::CarryingOp loop, OpOperand &use, Value flags) {
    const unsigned number = loop.getTiedLoopResult(&use).getResultNumber();
    Value argument = loop.getTiedLoopRegionIterArg(&use);
    SmallVector<Value> operands(loop->getOperands());
    SmallVector<Type> types(loop->getResultTypes());
    operands.push_back(flags);
    types.push_back(flags.getType());
    Operation *wider = evo::rebuild(loop, operands, types);
    loop->replaceAllUsesWith(wider->getResults().drop_back());
    loop->erase();
    addFlags(argument, bodyOf(wider).addArgument(flags.getType(), flags.getLoc()));
    addFlags(wider->getResult(number), wider->getResults().back());
  }

  Value filling;
};

OpOperand *findFilledStart(evo::MapOp map) {
  OpOperand *found = nullptr;
  evo::holds(map, [&](Operation *op) {
    if (isa<evo::CarryingOp, evo::ScatterOp>(op))
      for (OpOperand &use : op->getOpOperands())
        if (fillingOf(use.get()) && isUsedByRows(use))
          found = &use;
    return found != nullptr;
  });
  return found;
}

/// Whether each pass of the loop does nothing to the value but set the row that its counter names,
/// and so all of them in the end.
bool isOverwritten(evo::ForOp loop, BlockArgument carried) {
  Ranges ranges;
  const Range first = ranges.of(loop.getFirst()), end = ranges.of(loop.getEnd());
  if (!carried.hasOneUse() || !writesOneRow(*carried.use_begin()))
    return false;
  auto scatter = cast<evo::ScatterOp>(*carried.user_begin());
  return first.isExact() && first.low == 0 && end.low >= shapeOf(carried)[0] &&
         scatter.getIndices()[0] == bodyOf(loop).getArgument(0) && scatter->hasOneUse() &&
         loop.getTiedLoopYieldedValue(carried)->get() == scatter;
}

void startEmpty(OpOperand &start) {
  OpBuilder builder(start.getOwner());
  start.set(evo::EmptyOp::create(builder, start.get().getLoc(), start.get().getType()));
}

} // namespace

EVOC_PASS(FillLazilyPass) {
  getOperation().walk<WalkOrder::PreOrder>([](evo::MapOp map) {
    map.walk([](evo::ForOp loop) {
      for (BlockArgument carried : loop.getRegionIterArgs())
        if (isOverwritten(loop, carried))
          startEmpty(*loop.getTiedLoopInit(carried));
    });
    // Each rewrite replaces loops, so the search starts again.
    while (OpOperand *start = findFilledStart(map)) {
      Value filled = start->get();
      OpBuilder builder(start->getOwner());
      evo::GraphBuilder graph(builder, evo::withoutVariableName(filled.getLoc()));
      startEmpty(*start);
      FlagWriter(fillingOf(filled))
          .addFlags(*start, graph.broadcast(graph.boolConstant(false), shapeOf(filled)[0]));
    }
    return WalkResult::skip();
  });
}

} // namespace evoc::transforms
