// Reads the facts of an inspection off the kernel dialect.
#include "compiler/report/Inspection.h"

#include "compiler/Pipeline.h"
#include "compiler/codegen/cpu/CpuCodegen.h"
#include "compiler/reference/Array.h"
#include "compiler/report/CudaInspection.h"
#include "compiler/report/FlowGraph.h"
#include "compiler/report/LaneNotes.h"
#include "compiler/report/Listings.h"
#include "compiler/report/Schedules.h"
#include "compiler/report/Traffic.h"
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

static KernelReport describeStep(Operation *step) {
  evo::Origins origins = evo::Origins::of(step);
  BufferUses uses(step);
  auto rows = dyn_cast<RowsOp>(step);
  return {.name = nameOfStep(step),
          .isLibrary = !rows,
          .isConditional = isa<RepeatOp>(step->getParentOp()),
          .isExtern = isa<ExternOp>(step) && !cast<ExternOp>(step).getExchanges(),
          .rows = rows ? rows.getCount() : 0,
          .chunkRows = rows ? rows.getChunkRows() : 0,
          .sourceLines = std::move(origins.lines),
          .roles = std::move(origins.roles),
          .reads = namesOf(uses.read),
          .writes = namesOf(uses.written),
          .traffic = trafficOf(step)};
}

static std::vector<KernelReport> describePhase(PhaseOp phase, std::string_view end) {
  std::vector<KernelReport> reports;
  for (Operation *step : stepsOf(phase)) {
    if (!reports.empty())
      reports.back().endsBecause =
          cast<StepOp>(step).getReason().value_or("a loop or branch follows");
    reports.push_back(describeStep(step));
  }
  if (!reports.empty())
    reports.back().endsBecause = end;
  return reports;
}

static Totals totalsOf(ProgramOp program) {
  Totals totals{.arenaBytes = *program.getArenaBytes()};
  for (Operation *step : stepsOf(program.getGenerationPhase())) {
    const Traffic traffic = trafficOf(step);
    ++totals.launches;
    totals.traffic.readBytes += traffic.readBytes;
    totals.traffic.writtenBytes += traffic.writtenBytes;
  }
  return totals;
}

static std::vector<BufferReport> describeBuffers(ProgramOp program) {
  const SmallVector<Operation *> steps = stepsOf(program);
  std::vector<BufferReport> reports;
  for (auto [buffer, lifetime] : arenaLifetimes(program)) {
    BufferReport report{.name = buffer.getName().str(),
                        .kind = stringifyBufferKind(buffer.getKind()).str(),
                        .type = reference::toTensorType(buffer.getType()),
                        .bytes = buffer.getBytes(),
                        .offsetBytes = buffer.getOffsets()->vec()};
    if (buffer.getKind() == BufferKind::Temporary && lifetime.lastStep >= 0) {
      report.firstKernel = nameOfStep(steps[lifetime.firstStep]);
      report.lastKernel = nameOfStep(steps[lifetime.lastStep]);
    }
    reports.push_back(std::move(report));
  }
  std::ranges::stable_sort(reports, {}, &BufferReport::offsetBytes);
  return reports;
}

static Expected<void> addCpu(Inspection &inspection, const Kernels &plain,
                             const codegen::Processor &processor, bool isForPage) {
  const Expected<Kernels> kernels = scheduleForCpu(plain, processor);
  EVOC_TRY(kernels);
  for (auto [step, report] : llvm::zip_equal(stepsOf(kernels->program()), allKernels(inspection))) {
    report.cpuSchedule = describeCpuSchedule(step, processor.lanes);
    if (auto rows = dyn_cast<RowsOp>(step))
      report.cpuNotes = noteLanes(rows, processor.lanes);
  }
  if (!isForPage)
    return {};
  return codegen::printCpuCode(kernels->program(), processor, codegen::Output::AnnotatedAssembly)
      .map([&](const std::string &text) { addListings(inspection, "asm", listFunctions(text)); });
}

Expected<Inspection> inspect(const Kernels &kernels, const InspectionRequest &request) {
  ProgramOp program = kernels.program();
  Inspection inspection{
      .sourcePath = kernels.graph->info.sourcePath,
      .sourceLines = kernels.graph->sourceLines,
      .optimizationLevel = kernels.optimizationLevel,
      .initialKernels = describePhase(program.getInitialPhase(), "generation 0 is complete"),
      .kernels = describePhase(program.getGenerationPhase(), "the generation is complete"),
      .buffers = describeBuffers(program),
      .totals = totalsOf(program),
      .cpuLevel = request.processor ? request.processor->level : "",
      .cudaArchitecture = request.cudaArchitecture};
  inspection.unfused = inspection.totals;
  if (kernels.optimizationLevel != 0) {
    Expected<Kernels> unfused = lowerToKernels(kernels.graph, 0);
    EVOC_TRY(unfused);
    inspection.unfused = totalsOf(unfused->program());
  }
  if (request.isForPage) {
    inspection.flow = traceFlow(program.getGenerationPhase());
    addListings(inspection, "ir", listSteps(program));
  }
  if (request.processor)
    EVOC_TRY(addCpu(inspection, kernels, *request.processor, request.isForPage));
  if (!request.cudaArchitecture.empty())
    EVOC_TRY(addCuda(inspection, kernels, request));
  return inspection;
}

} // namespace evoc::report
