// Lets a state overwrite itself instead of swapping between two buffers.
// Needs kernels and sweeps in their final order. Guarantees that each old element is read before
// it is overwritten, in whatever order rows and a sweep's iterations run.
#include "compiler/transforms/Passes.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::transforms {

/// `reader` reads the old state, and `writer` writes the new one.
static bool readsFirst(Operation *reader, Operation *writer, Block &phase) {
  Operation *readingStep = phase.findAncestorOpInBlock(*reader);
  Operation *writingStep = phase.findAncestorOpInBlock(*writer);
  if (readingStep != writingStep)
    return readingStep->isBeforeInBlock(writingStep);

  auto load = dyn_cast<LoadOp>(reader);
  if (!load || !load.getOwnRow())
    return false;
  auto store = cast<StoreOp>(writer);
  if (load->getBlock() == store->getBlock() && load.getIndex() == store.getIndex())
    return load->isBeforeInBlock(store);
  Block &row = *cast<RowsOp>(readingStep).getBody();
  return row.findAncestorOpInBlock(*load)->isBeforeInBlock(row.findAncestorOpInBlock(*store));
}

/// Once the two are one buffer, to copy an element from the old state to the new does nothing.
static void eraseCopies(PreviousOp previous) {
  for (Operation *user : llvm::to_vector(previous.getState().getUsers())) {
    auto store = dyn_cast<StoreOp>(user);
    auto load = store ? store.getValue().getDefiningOp<LoadOp>() : nullptr;
    if (load && load.getBuffer() == previous && load.getIndex() == store.getIndex() &&
        !load.getGuard())
      store.erase();
  }
}

void updateInPlace(ProgramOp program) {
  PhaseOp generation = program.getGenerationPhase();
  for (PreviousOp previous : llvm::to_vector(program.getOps<PreviousOp>())) {
    Value state = previous.getState();
    bool isSafe = true;
    for (Operation *writer : state.getUsers())
      if (generation->isAncestor(writer) && BufferUses(writer).written.contains(state))
        for (Operation *reader : previous->getUsers())
          isSafe &= readsFirst(reader, writer, *generation.getBody());
    if (isSafe) {
      eraseCopies(previous);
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
