#include "compiler/report/Traffic.h"

#include "dialects/kernel/KernelOps.h"

#include <llvm/ADT/MapVector.h>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::report {

/// The bytes that an access moves over all of its runs. Infinite in a loop of unknown length.
static double movedBytes(Operation *access, Value buffer) {
  auto bytes = static_cast<double>(elementBytes(elementTypeOf(buffer)));
  for (Operation *outer = access->getParentOp();; outer = outer->getParentOp()) {
    if (auto rows = dyn_cast<RowsOp>(outer))
      return bytes * rows.getCount();
    if (auto sweep = dyn_cast<SweepOp>(outer))
      bytes *= sweep.getExtent();
    else if (!cast<WhileOp>(outer).getOnce())
      bytes = INFINITY;
  }
}

/// Of the guarded loads that one chain of `where` chooses among, as for a concat, only one reads.
static Operation *choiceOf(LoadOp load) {
  Operation *choice = load;
  while (load.getGuard() && choice->hasOneUse()) {
    auto where = dyn_cast<ApplyOp>(*choice->user_begin());
    if (!where || where.getFn() != evo::Fn::Where || where->getBlock() != load->getBlock() ||
        (choice != load && choice->use_begin()->getOperandNumber() != 2))
      break;
    choice = where;
    if (!where.getInputs()[1].getDefiningOp<LoadOp>())
      break;
  }
  return choice;
}

static double sumWithinSizes(const llvm::MapVector<Value, double> &moved) {
  double total = 0;
  for (auto [buffer, bytes] : moved)
    total += std::min(bytes, static_cast<double>(bytesOf(buffer)));
  return total;
}

static uint64_t bytesOfAll(ValueRange buffers) {
  uint64_t bytes = 0;
  for (Value buffer : buffers)
    bytes += bytesOf(buffer);
  return bytes;
}

Traffic trafficOf(Operation *step) {
  if (auto library = dyn_cast<LibraryOp>(step))
    return {bytesOfAll(library.getInputs()), bytesOfAll(library.getOutputs())};
  if (auto call = dyn_cast<ExternOp>(step))
    return {bytesOfAll(call.getSource()), bytesOfAll(call.getScores())};
  struct Choice {
    double movedBytes = 0, heldBytes = 0;
  };
  llvm::MapVector<Value, double> read, written;
  llvm::MapVector<Operation *, Choice> choices;
  step->walk([&](Operation *op) {
    if (auto store = dyn_cast<StoreOp>(op); store && !isLocal(store.getBuffer()))
      written[store.getBuffer()] += movedBytes(op, store.getBuffer());
    auto load = dyn_cast<LoadOp>(op);
    if (!load || isLocal(load.getBuffer()))
      return;
    const double bytes = movedBytes(op, load.getBuffer());
    read[load.getBuffer()] += bytes;
    Choice &choice = choices[choiceOf(load)];
    choice.movedBytes = std::max(choice.movedBytes, bytes);
    choice.heldBytes += static_cast<double>(bytesOf(load.getBuffer()));
  });
  double chosenBytes = 0;
  for (auto [op, choice] : choices)
    chosenBytes += std::min(choice.movedBytes, choice.heldBytes);
  return {static_cast<uint64_t>(std::min(chosenBytes, sumWithinSizes(read))),
          static_cast<uint64_t>(sumWithinSizes(written))};
}

} // namespace evoc::report
