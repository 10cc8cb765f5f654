#include "compiler/PlanBuilder.h"

#include "compiler/costs/KernelCosts.h"
#include "compiler/reference/Array.h"
#include "dialects/evo/Origin.h"
#include "runtime/support/MemoryText.h"

#include <fmt/ranges.h>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc {

static Step describeStep(Operation &op, const ProgramInfo &info) {
  auto bindAll = [&](auto &&buffers) {
    std::vector<Binding> bindings;
    for (Value buffer : buffers)
      bindings.push_back(bindBuffer(buffer, info));
    return bindings;
  };
  const std::set<unsigned> lines = evo::Origins::of(&op).lines;
  if (auto rows = dyn_cast<RowsOp>(op))
    return KernelStep{.name = rows.getName().str(),
                      .rows = static_cast<int32_t>(rows.getCount()),
                      .workPerRow = costs::estimateWorkPerRow(rows),
                      .arguments = bindAll(rows.getBuffers()),
                      .sourceLines = {lines.begin(), lines.end()},
                      .chunkRows = static_cast<int32_t>(rows.getChunkRows())};
  if (auto call = dyn_cast<ExternOp>(op); call && call.getExchanges())
    return ExchangeStep{.name = call.getName().str(),
                        .rows = static_cast<int32_t>(call.getRows()),
                        .rowGranule = static_cast<int32_t>(call.getRowGranule()),
                        .source = bindBuffer(call.getSource(), info),
                        .result = bindBuffer(call.getScores(), info),
                        .isFed = call.getFed(),
                        .sourceLines = {lines.begin(), lines.end()}};
  if (auto call = dyn_cast<ExternOp>(op))
    return ExternStep{.name = call.getName().str(),
                      .number = call.getNumber(),
                      .rows = static_cast<int32_t>(call.getRows()),
                      .x = bindBuffer(call.getSource(), info),
                      .y = bindBuffer(call.getScores(), info),
                      .count = call.getCount() ? std::optional(bindBuffer(call.getCount(), info))
                                               : std::nullopt,
                      .isFed = call.getFed(),
                      .sourceLines = {lines.begin(), lines.end()}};
  auto library = cast<LibraryOp>(op);
  return LibraryStep{.name = library.getName().str(),
                     .kernel = library.getKernel().str(),
                     .parameters = library.getParameters().vec(),
                     .inputs = bindAll(library.getInputs()),
                     .outputs = bindAll(library.getOutputs()),
                     .scratch = bindBuffer(library.getScratch(), info),
                     .sourceLines = {lines.begin(), lines.end()}};
}

void appendSteps(Operation &op, const ProgramInfo &info, std::vector<Step> &steps) {
  auto repeat = dyn_cast<RepeatOp>(op);
  if (!repeat)
    return steps.push_back(describeStep(op, info));
  Binding flag = bindBuffer(repeat.getFlag(), info);
  auto entry = static_cast<uint32_t>(steps.size());
  steps.emplace_back();
  for (Operation &inner : *repeat.getBody())
    appendSteps(inner, info, steps);
  if (!repeat.getOnce())
    steps.emplace_back(JumpStep{flag, /*when=*/true, entry + 1});
  steps[entry] = JumpStep{flag, /*when=*/false, static_cast<uint32_t>(steps.size())};
}

std::string nameLargestBuffers(ProgramOp program) {
  constexpr size_t mostNamed = 3;
  auto buffers = arenaLifetimes(program);
  llvm::stable_sort(buffers,
                    [](auto a, auto b) { return a.first.getBytes() > b.first.getBytes(); });
  std::vector<std::string> names;
  for (auto [buffer, lifetime] : ArrayRef(buffers).take_front(mostNamed))
    names.push_back(fmt::format(
        "{} ({}, {}{}{})", buffer.getName().str(),
        reference::toTensorType(buffer.getType()).toString(), buffer.getPrevious() ? "2 x " : "",
        formatMemorySize(buffer.getBytes()), buffer.getRowBytes() > 0 ? " at a time" : ""));
  return fmt::format("{}", fmt::join(names, ", "));
}

Plan buildPlan(ProgramOp program, const ProgramInfo &info) {
  Plan plan{.program = info, .arenaBytes = *program.getArenaBytes()};
  plan.params.resize(info.params.size());
  plan.states.resize(info.states.size());
  for (BufferOp buffer : program.getOps<BufferOp>()) {
    Binding binding = bindBuffer(buffer, info);
    if (buffer.getKind() == BufferKind::Param) {
      plan.params[*buffer.getNumber()] = binding;
    } else if (buffer.getKind() == BufferKind::State && *buffer.getNumber() < info.states.size()) {
      plan.states[*buffer.getNumber()] = binding;
    } else if (buffer.getKind() == BufferKind::State) {
      plan.evaluations = binding;
    } else if (buffer.getKind() == BufferKind::Constant) {
      reference::Array data = reference::toArray(cast<DenseElementsAttr>(*buffer.getData()));
      plan.constants.push_back(
          {binding.offsetBytes[0], reference::toTensor(data, buffer.getType()).data});
    }
  }
  for (Operation &op : *program.getInitialPhase().getBody())
    appendSteps(op, info, plan.initialSteps);
  for (Operation &op : *program.getGenerationPhase().getBody())
    appendSteps(op, info, plan.generationSteps);
  plan.largestBuffers = nameLargestBuffers(program);
  return plan;
}

} // namespace evoc
