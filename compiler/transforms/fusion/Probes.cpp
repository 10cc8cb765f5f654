#include "compiler/transforms/fusion/Probes.h"

#include <llvm/ADT/MapVector.h>

using namespace mlir;

namespace evoc::transforms {

static auto attributeOf(Operation *op) {
  return op->getContext()->getLoadedDialect<kernel::KernelDialect>()->getProbesAttrHelper();
}

static void appendNumber(Operation *op, int64_t number) {
  SmallVector<int64_t> numbers = probeNumbersOf(op);
  numbers.push_back(number);
  attributeOf(op).setAttr(op, DenseI64ArrayAttr::get(op->getContext(), numbers));
}

SmallVector<int64_t> probeNumbersOf(Operation *op) {
  auto numbers = attributeOf(op).getAttr(op);
  return numbers ? SmallVector<int64_t>(numbers.asArrayRef()) : SmallVector<int64_t>();
}

void Probes::add(Operation *step, const Group &group) {
  // A later task of the step may work in the same memory.
  llvm::MapVector<Value, Value> contents;
  for (const Task *task : group.tasks)
    for (Slot *target : task->targets)
      if (Value buffer = buffers.find(*target); buffer && !task->isElided)
        contents[buffer] = task->kind >= Task::Kind::Library ? target->value : task->value;
  for (auto [buffer, value] : contents) {
    appendNumber(step, count);
    appendNumber(buffer.getDefiningOp(), count);
    waiting.emplace_back(value, count++);
  }
}

void Probes::insertBefore(Operation *endOfPhase) {
  OpBuilder builder(endOfPhase);
  for (auto [value, number] : std::exchange(waiting, {}))
    appendNumber(evo::MaterializeOp::create(builder, value.getLoc(), value.getType(), value),
                 number);
}

} // namespace evoc::transforms
