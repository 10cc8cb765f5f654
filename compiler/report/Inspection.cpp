// Reads the facts of an inspection off the kernel dialect.
#include "compiler/report/Inspection.h"

#include "compiler/Pipeline.h"
#include "compiler/codegen/cpu/CpuCodegen.h"
#include "compiler/codegen/cuda/CudaCodegen.h"
#include "compiler/reference/Array.h"
#include "dialects/evo/Origin.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::report {

static std::vector<std::string> namesOf(const llvm::SetVector<Value> &buffers) {
  std::vector<std::string> names;
  for (Value buffer : buffers)
    if (StringRef name = bufferOf(buffer).getName(); !llvm::is_contained(names, name))
      names.push_back(name.str());
  return names;
}

static KernelReport describeStep(Operation &step, const codegen::Processor &processor) {
  evo::Origins origins;
  step.walk([&](Operation *op) { origins.add(op->getLoc()); });
  BufferUses uses(&step);
  KernelReport report{.sourceLines = std::move(origins.lines),
                      .roles = std::move(origins.roles),
                      .reads = namesOf(uses.read),
                      .writes = namesOf(uses.written)};
  if (auto topk = dyn_cast<TopKOp>(step)) {
    report.name = topk.getName();
    report.reason = topk.getReason().value_or("");
    report.isLibrary = true;
    return report;
  }
  auto rows = cast<RowsOp>(step);
  report.name = rows.getName();
  report.reason = rows.getReason().value_or("");
  report.rows = rows.getCount();
  report.cpuSchedule = codegen::describeCpuSchedule(rows, processor);
  report.cudaSchedule = codegen::describeCudaSchedule(rows);
  return report;
}

Inspection inspect(const Kernels &kernels, const codegen::Processor &processor) {
  ProgramOp program = kernels.program();
  Inspection inspection{.sourcePath = kernels.graph->info.sourcePath,
                        .sourceLines = kernels.graph->sourceLines,
                        .optimizationLevel = kernels.optimizationLevel,
                        .arenaBytes = *program.getArenaBytes()};
  std::vector<std::string> stepNames;
  auto describePhase = [&](PhaseOp phase, std::vector<KernelReport> &reports) {
    for (Operation *step : stepsOf(phase))
      stepNames.push_back(reports.emplace_back(describeStep(*step, processor)).name);
  };
  describePhase(program.getInitialPhase(), inspection.initialKernels);
  describePhase(program.getGenerationPhase(), inspection.kernels);

  for (auto [buffer, lifetime] : arenaLifetimes(program)) {
    BufferReport report{.name = buffer.getName().str(),
                        .kind = stringifyBufferKind(buffer.getKind()).str(),
                        .type = reference::toTensorType(buffer.getType()),
                        .offsetBytes = buffer.getOffsets()->vec()};
    if (buffer.getKind() == BufferKind::Temporary && lifetime.lastStep >= 0) {
      report.firstKernel = stepNames[lifetime.firstStep];
      report.lastKernel = stepNames[lifetime.lastStep];
    }
    inspection.buffers.push_back(std::move(report));
  }
  std::ranges::stable_sort(inspection.buffers, {}, &BufferReport::offsetBytes);
  return inspection;
}

} // namespace evoc::report
