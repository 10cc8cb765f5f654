#include "compiler/codegen/Bindings.h"

#include "compiler/Graph.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc {

static_assert(kernel::arenaAlignmentBytes == evoc::arenaAlignmentBytes);

Binding bindBuffer(Value value, const ProgramInfo &info) {
  BufferOp buffer = bufferOf(value);
  Binding binding{.bytes = static_cast<uint64_t>(buffer.getBytes()),
                  .rowBytes = static_cast<uint64_t>(buffer.getRowBytes())};
  if (buffer.getKind() == BufferKind::Track) {
    binding.space = Binding::Space::TrackSlot;
    binding.offsetBytes.fill(trackOffsetBytes(info, *buffer.getNumber()));
    return binding;
  }
  for (int parity : {0, 1})
    binding.offsetBytes[parity] = offsetBytesOf(value, parity);
  return binding;
}

/// A branch has a jump before its body, and a loop has another after it.
static uint32_t countPlanSteps(Operation &op) {
  auto repeat = dyn_cast<RepeatOp>(op);
  if (!repeat)
    return isa<JoinOp>(op) ? bodyOf(&op).getOperations().size() : 1;
  uint32_t count = repeat.getOnce() ? 1 : 2;
  for (Operation &inner : *repeat.getBody())
    count += countPlanSteps(inner);
  return count;
}

uint32_t stepIndexOf(Operation *step) {
  uint32_t index = isa<RepeatOp>(step->getParentOp()) ? stepIndexOf(step->getParentOp()) + 1 : 0;
  for (Operation *before = step->getPrevNode(); before; before = before->getPrevNode())
    index += countPlanSteps(*before);
  return index;
}

} // namespace evoc
