// Lets a state overwrite itself instead of swapping between two buffers.
// Needs kernels and sweeps in their final order. Guarantees that each old element is read before
// it is overwritten, in whatever order rows and a sweep's iterations run.
#include "compiler/transforms/Passes.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::transforms {

#define GEN_PASS_DEF_UPDATEINPLACEPASS
#include <compiler/transforms/Passes.h.inc>

/// `reader` reads the old state, and `writer` writes the new one.
static bool readsFirst(Operation *reader, Operation *writer, Block &phase) {
  Operation *readingStep = phase.findAncestorOpInBlock(*reader);
  Operation *writingStep = phase.findAncestorOpInBlock(*writer);
  if (readingStep != writingStep)
    return readingStep->isBeforeInBlock(writingStep);

  auto load = dyn_cast<LoadOp>(reader);
  auto store = dyn_cast<StoreOp>(writer);
  if (!load || !store || !load.getOwnRow())
    return false;
  if (load->getBlock() == store->getBlock() && load.getIndex() == store.getIndex())
    return load->isBeforeInBlock(store);
  // Otherwise the step is a loop or a branch, whose kernels may come in any order.
  auto rows = dyn_cast<RowsOp>(readingStep);
  if (!rows)
    return false;
  Block &row = *rows.getBody();
  return row.findAncestorOpInBlock(*load)->isBeforeInBlock(row.findAncestorOpInBlock(*store));
}

/// Once the two are one buffer, to start the new state as a copy of the old does nothing.
static void eraseFirstCopy(PreviousOp previous, Operation *firstWriter) {
  auto store = dyn_cast_or_null<StoreOp>(firstWriter);
  auto load = store ? store.getValue().getDefiningOp<LoadOp>() : nullptr;
  if (load && load.getBuffer() == previous && load.getIndex() == store.getIndex() &&
      !load.getGuard())
    store.erase();
}

EVOC_PASS(UpdateInPlacePass) {
  ProgramOp program = getOperation();
  PhaseOp generation = program.getGenerationPhase();
  DenseMap<Value, Operation *> firstWriters;
  generation.walk([&](Operation *op) {
    if (op->getNumRegions() == 0)
      for (Value buffer : BufferUses(op).written)
        firstWriters.try_emplace(buffer, op);
  });
  for (PreviousOp previous : llvm::to_vector(program.getOps<PreviousOp>())) {
    Value state = previous.getState();
    bool isSafe = true;
    for (Operation *writer : state.getUsers())
      if (generation->isAncestor(writer) && BufferUses(writer).written.contains(state))
        for (Operation *reader : previous->getUsers())
          isSafe &= readsFirst(reader, writer, *generation.getBody());
    if (isSafe) {
      eraseFirstCopy(previous, firstWriters.lookup(state));
      previous.replaceAllUsesWith(state);
      previous.erase();
    }
  }
  eraseDeadOps(program);
  for (RowsOp rows : llvm::to_vector(generation.getOps<RowsOp>()))
    if (rows.getBody()->empty())
      rows.erase();
}

} // namespace evoc::transforms
