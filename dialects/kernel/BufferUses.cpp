// What steps do to buffers, and for how long each buffer matters.
#include "dialects/kernel/KernelOps.h"

using namespace mlir;

namespace evoc::kernel {

int64_t elementBytes(Type type) { return (type.getIntOrFloatBitWidth() + 7) / 8; }

int64_t bytesOf(Value buffer) {
  return elementCount(shapeOf(buffer)) * elementBytes(elementTypeOf(buffer));
}

BufferOp bufferOf(Value value) {
  if (auto previous = value.getDefiningOp<PreviousOp>())
    value = previous.getState();
  return value.getDefiningOp<BufferOp>();
}

int64_t offsetBytesOf(Value value, int parity) {
  ArrayRef<int64_t> offsets = *bufferOf(value).getOffsets();
  const bool isPrevious = value.getDefiningOp<PreviousOp>() != nullptr;
  return (parity == 1) == isPrevious ? offsets.front() : offsets.back();
}

BufferUses::BufferUses(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  op->walk([&](MemoryEffectOpInterface inner) { inner.getEffects(effects); });
  for (const MemoryEffects::EffectInstance &effect : effects) {
    Value buffer = effect.getValue();
    if (op->isAncestor(buffer.getDefiningOp()))
      continue;
    (isa<MemoryEffects::Read>(effect.getEffect()) ? read : written).insert(buffer);
    all.insert(buffer);
  }
  op->walk<WalkOrder::PreOrder>([&](Operation *inner) {
    if (auto rows = dyn_cast<RowsOp>(inner); rows && rows.getLive()) {
      read.insert(rows.getLive());
      all.insert(rows.getLive());
    }
    return isa<ProgramOp, PhaseOp, RepeatOp, JoinOp>(inner) ? WalkResult::advance()
                                                            : WalkResult::skip();
  });
}

SmallVector<Operation *> stepsOf(Operation *root) {
  SmallVector<Operation *> steps;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<StepOp>(op))
      return WalkResult::advance();
    steps.push_back(op);
    return WalkResult::skip();
  });
  return steps;
}

static void noteUses(Block &block, int64_t &steps, DenseMap<Value, Lifetime> &used) {
  for (Operation &step : block) {
    if (isa<JoinOp>(step)) {
      noteUses(bodyOf(&step), steps, used);
      continue;
    }
    const int64_t first = steps;
    auto repeat = dyn_cast<RepeatOp>(step);
    if (repeat)
      noteUses(*repeat.getBody(), steps, used);
    else
      ++steps;
    BufferUses uses(&step);
    if (auto rows = dyn_cast<RowsOp>(step); rows && rows.getFedExtern())
      uses.all.insert(rows.getFedExtern().getScores());
    if (auto call = dyn_cast<ExternOp>(step); call && call.getFed() && step.getPrevNode())
      uses.all.insert_range(BufferUses(step.getPrevNode()).all);
    for (Value buffer : uses.all) {
      Lifetime &lifetime = used.try_emplace(buffer, Lifetime{first, first}).first->second;
      // What enters a loop from outside must last until the loop's end.
      if (lifetime.firstStep < first)
        lifetime.lastStep = steps - 1;
    }
  }
}

SmallVector<std::pair<BufferOp, Lifetime>> arenaLifetimes(ProgramOp program) {
  DenseMap<Value, Lifetime> used;
  int64_t steps = 0;
  for (PhaseOp phase : program.getOps<PhaseOp>())
    noteUses(*phase.getBody(), steps, used);
  SmallVector<std::pair<BufferOp, Lifetime>> lifetimes;
  for (BufferOp buffer : program.getOps<BufferOp>()) {
    if (buffer.getKind() == BufferKind::Temporary)
      lifetimes.emplace_back(buffer, used.lookup(buffer));
    else if (buffer.getKind() != BufferKind::Track)
      lifetimes.emplace_back(buffer, Lifetime{0, steps});
  }
  return lifetimes;
}

} // namespace evoc::kernel
