#include "compiler/PlanBuilder.h"

#include "compiler/codegen/Schedule.h"
#include "compiler/reference/Array.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc {

static Binding bind(Value value, const ProgramInfo &info) {
  BufferOp buffer = bufferOf(value);
  Binding binding{.bytes = static_cast<uint64_t>(buffer.getBytes())};
  if (buffer.getKind() == BufferKind::Track) {
    binding.space = Binding::Space::TrackSlot;
    binding.offsetBytes.fill(info.tracks[*buffer.getNumber()].offsetBytes);
    return binding;
  }
  ArrayRef<int64_t> offsets = *buffer.getOffsets();
  binding.offsetBytes = {static_cast<uint64_t>(offsets.front()),
                         static_cast<uint64_t>(offsets.back())};
  if (value.getDefiningOp<PreviousOp>())
    std::ranges::reverse(binding.offsetBytes);
  return binding;
}

static Step describeStep(Operation &op, const ProgramInfo &info) {
  auto bindAll = [&](auto &&buffers) {
    std::vector<Binding> bindings;
    for (Value buffer : buffers)
      bindings.push_back(bind(buffer, info));
    return bindings;
  };
  if (auto rows = dyn_cast<RowsOp>(op))
    return KernelStep{.name = rows.getName().str(),
                      .rows = static_cast<int32_t>(rows.getCount()),
                      .workPerRow = codegen::estimateWorkPerRow(rows),
                      .arguments = bindAll(BufferUses(rows).all)};
  auto topk = cast<TopKOp>(op);
  return TopKStep{.name = topk.getName().str(),
                  .scoreType = reference::toElementType(elementTypeOf(topk.getSegments()[0])),
                  .segments = bindAll(topk.getSegments()),
                  .k = static_cast<int32_t>(elementCount(shapeOf(topk.getIndices()))),
                  .largest = topk.getLargest(),
                  .result = bind(topk.getIndices(), info),
                  .scratch = bind(topk.getScratch(), info)};
}

Plan buildPlan(ProgramOp program, const ProgramInfo &info) {
  Plan plan{.program = info, .arenaBytes = *program.getArenaBytes()};
  plan.params.resize(info.params.size());
  plan.states.resize(info.states.size());
  for (BufferOp buffer : program.getOps<BufferOp>()) {
    Binding binding = bind(buffer, info);
    if (buffer.getKind() == BufferKind::Param) {
      plan.params[*buffer.getNumber()] = binding;
    } else if (buffer.getKind() == BufferKind::State) {
      plan.states[*buffer.getNumber()] = binding;
    } else if (buffer.getKind() == BufferKind::Constant) {
      reference::Array data = reference::toArray(cast<DenseElementsAttr>(*buffer.getData()));
      plan.constants.push_back(
          {binding.offsetBytes[0], reference::toTensor(data, buffer.getType()).data});
    }
  }
  for (Operation &step : *program.getInitialPhase().getBody())
    plan.initialSteps.push_back(describeStep(step, info));
  for (Operation &step : *program.getGenerationPhase().getBody())
    plan.generationSteps.push_back(describeStep(step, info));
  return plan;
}

} // namespace evoc
