#include "compiler/transforms/schedule/OwnedCells.h"

#include "compiler/transforms/schedule/OpWriter.h"

#include <mlir/IR/IRMapping.h>

using namespace mlir;
using namespace evoc::kernel;
using evoc::evo::Fn;

namespace evoc::transforms {

/// The threads of the largest block, and the updates of a batch.
constexpr int64_t cellOwners = 512;

static StoreOp finalStoreOf(SweepOp sweep) {
  return dyn_cast_or_null<StoreOp>(sweep.getBody()->getTerminator()->getPrevNode());
}

bool OwnedCells::canShare(SweepOp sweep) {
  const BufferUses uses(sweep);
  StoreOp store = finalStoreOf(sweep);
  if (!store || uses.written.size() != 1 || uses.written.front() != store.getBuffer() ||
      elementCount(shapeOf(store.getBuffer())) == 1 ||
      store.getIndex().getParentBlock() != sweep.getBody())
    return false;
  auto touchesOther = [&](Operation *user) {
    auto load = dyn_cast<LoadOp>(user);
    const bool readsOwnCell =
        load && load->getParentOp() == sweep && load.getIndex() == store.getIndex();
    return sweep->isAncestor(user) && user != store && !readsOwnCell;
  };
  return llvm::none_of(store.getBuffer().getUsers(), touchesOther);
}

/// The ops that need the cell's old value, and the store.
static llvm::SetVector<Operation *> dependentsOfCell(StoreOp store) {
  llvm::SetVector<Operation *> dependents;
  for (Operation &op : *store->getBlock())
    if (llvm::any_of(op.getOperands(), [&](Value operand) {
          return operand == store.getBuffer() || dependents.contains(operand.getDefiningOp());
        }))
      dependents.insert(&op);
  return dependents;
}

/// Neighbouring cells go to different warps, since the threads of one take turns.
static Value ownerOf(OpWriter &writer, Value cell) {
  Value warps = writer.integer(cellOwners / warpThreads), lanes = writer.integer(warpThreads);
  if (cell.getType() != warps.getType())
    cell = ApplyOp::create(writer.b, warps.getType(), Fn::Convert, cell);
  Value warp = writer.apply(Fn::Mod, {cell, warps});
  Value lane = writer.apply(Fn::Mod, {writer.apply(Fn::FloorDiv, {cell, warps}), lanes});
  return writer.apply(Fn::Add, {writer.apply(Fn::Mul, {warp, lanes}), lane});
}

Value OwnedCells::batchOf(Type element, size_t number) {
  Value &batch = batches[{element, number}];
  if (!batch) {
    OpBuilder first = OpBuilder::atBlockBegin(rows.getBody());
    batch = LocalOp::create(first, rows.getLoc(), MemRefType::get({cellOwners}, element));
  }
  return batch;
}

SmallVector<SweepOp> OwnedCells::share(SweepOp updates) {
  StoreOp store = finalStoreOf(updates);
  const llvm::SetVector<Operation *> late = dependentsOfCell(store);
  OpWriter writer(updates);
  Value owners = batchOf(writer.b.getI32Type(), 0);
  llvm::MapVector<Value, Value> staged;
  DenseMap<Type, size_t> taken;
  for (Operation *op : late)
    for (Value operand : op->getOperands())
      if (operand.getParentBlock() == updates.getBody() &&
          !late.contains(operand.getDefiningOp()) && !staged.contains(operand))
        staged[operand] = batchOf(operand.getType(), ++taken[operand.getType()]);

  auto computeUpdate = [&](Value first, Value place) {
    // Past the end, the last update is computed again, and has no owner.
    Value left = writer.apply(Fn::Sub, {writer.integer(updates.getExtent() - 1), first});
    IRMapping copies;
    copies.map(updates.getBody()->getArgument(0),
               writer.apply(Fn::Add, {first, writer.apply(Fn::Minimum, {place, left})}));
    for (Operation &op : updates.getBody()->without_terminator())
      if (!late.contains(&op))
        writer.b.clone(op, copies);
    for (auto [value, batch] : staged)
      StoreOp::create(writer.b, copies.lookup(value), batch, place);
    Value owner = ownerOf(writer, copies.lookupOrDefault(store.getIndex()));
    Value isWithin = writer.apply(Fn::LessEqual, {place, left});
    StoreOp::create(writer.b, writer.apply(Fn::Where, {isWithin, owner, writer.integer(-1)}),
                    owners, place);
  };
  auto makeUpdate = [&](Value place) {
    IRMapping copies;
    for (auto [value, batch] : staged)
      copies.map(value, writer.load(batch, place));
    for (Operation *op : late)
      writer.b.clone(*op, copies);
  };
  SmallVector<SweepOp> shared;
  writer.sweep(llvm::divideCeil(updates.getExtent(), cellOwners), /*isOrdered=*/true,
               [&](Value batch) {
                 Value first = writer.apply(Fn::Mul, {batch, writer.integer(cellOwners)});
                 shared.push_back(writer.sweep(cellOwners, /*isOrdered=*/false,
                                               [&](Value place) { computeUpdate(first, place); }));
                 shared.push_back(writer.sweep(cellOwners, /*isOrdered=*/false, [&](Value thread) {
                   writer.sweep(cellOwners, /*isOrdered=*/true, [&](Value place) {
                     // A place that differed in no thread would be left to the first.
                     Value isOwn = writer.apply(Fn::Equal, {writer.load(owners, place), thread});
                     writer.when(isOwn, [&] {
                       makeUpdate(writer.apply(Fn::Where, {isOwn, place, writer.integer(0)}));
                     });
                   });
                 }));
               });
  updates.erase();
  return shared;
}

} // namespace evoc::transforms
