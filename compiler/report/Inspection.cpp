// Reads the facts of an inspection off the kernel dialect.
#include "compiler/report/Inspection.h"

#include "compiler/Pipeline.h"
#include "compiler/codegen/cpu/CpuCodegen.h"
#include "compiler/codegen/cuda/CudaCodegen.h"
#include "compiler/codegen/cuda/Joins.h"
#include "compiler/reference/Array.h"
#include "compiler/report/FlowGraph.h"
#include "compiler/report/Listings.h"
#include "compiler/report/Ptxas.h"
#include "compiler/report/Traffic.h"
#include "dialects/evo/Origin.h"
#include "runtime/cuda/CudaExecutor.h"
#include "runtime/cuda/TopKArguments.h"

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

namespace {
struct LibraryKernel {
  std::string cpuSchedule, cudaSchedule;
  std::string_view ptx;
  std::set<std::string> entries;
};
} // namespace

static LibraryKernel describeLibrary(Operation *step) {
  if (auto call = dyn_cast<ExternOp>(step); call && call.getExchanges()) {
    const std::string text =
        call.getFed() ? "each rank runs the kernel before on its rows, and sends the scores"
                      : "the ranks send scores that each has computed in full";
    return {text, text};
  }
  if (auto call = dyn_cast<ExternOp>(step))
    return {"gives your code the rows where they lie",
            call.getFed() ? "copies chunks to the host while the kernel before makes the next"
                          : "copies a chunk to the host while the one before is evaluated"};
  if (auto fronts = dyn_cast<FrontsOp>(step)) {
    const int64_t objectives = fronts.getObjectives();
    return {objectives <= 2   ? "a sweep with a binary search, on one thread"
            : objectives == 3 ? "a sweep with a staircase for each front, on one thread"
                              : "a sweep with a tree of bounds, 16 at a time, on one thread",
            "compares tiles of points, with a launch for each",
            frontsLibraryPtx(),
            {"frontsGather", "frontsSettle", "frontsFinish"}};
  }
  const std::string onCpu = "a filter and a radix sort, on one thread";
  if (cast<TopKOp>(step).getScoreCount() <= cuda::topk::maxScoresToRank)
    return {onCpu, "ranks each score by counting, in one launch", topkLibraryPtx(), {"topkRank"}};
  return {onCpu,
          "sorts tiles and merges them, in several launches",
          topkLibraryPtx(),
          {"topkSortTiles", "topkMerge"}};
}

static KernelReport describeStep(Operation *step, const InspectionRequest &request) {
  evo::Origins origins = evo::Origins::of(step);
  BufferUses uses(step);
  auto rows = dyn_cast<RowsOp>(step);
  KernelReport report{.name = nameOfStep(step),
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
  if (request.processor)
    report.cpuSchedule = rows ? codegen::describeCpuSchedule(rows, *request.processor)
                              : describeLibrary(step).cpuSchedule;
  if (!request.cudaArchitecture.empty())
    report.cudaSchedule = rows ? codegen::describeCudaSchedule(codegen::chooseCudaSchedule(rows))
                               : describeLibrary(step).cudaSchedule;
  return report;
}

static std::vector<KernelReport> describePhase(PhaseOp phase, const InspectionRequest &request,
                                               std::string_view end) {
  std::vector<KernelReport> reports;
  for (Operation *step : stepsOf(phase)) {
    auto reason = step->getAttrOfType<StringAttr>("reason");
    if (!reports.empty())
      reports.back().endsBecause = reason ? reason.str() : "a loop or branch follows";
    reports.push_back(describeStep(step, request));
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

static auto allKernels(Inspection &inspection) {
  return llvm::concat<KernelReport>(inspection.initialKernels, inspection.kernels);
}

static std::string describeMember(const codegen::JoinedLaunch &join, size_t index) {
  const codegen::JoinedLaunch::Member &member = join.members[index];
  const std::string work = isa<RowsOp>(member.step) ? codegen::describeCudaSchedule(member.schedule)
                                                    : "a thread per score";
  if (join.blocks() == 1)
    return fmt::format("{}, in the one block of {}", work, join.name());
  return index == 0 ? fmt::format("{}, in the {} blocks of {}", work, join.blocks(), join.name())
                    : fmt::format("{}, in the last block of {} to finish", work, join.name());
}

static void addJoins(Inspection &inspection, ProgramOp program) {
  inspection.cudaLaunches = inspection.totals.launches;
  for (const codegen::JoinedLaunch &join : codegen::chooseJoins(program)) {
    inspection.cudaLaunches -= join.members.size() - 1;
    auto report = std::ranges::find(inspection.kernels, nameOfStep(join.members.front().step),
                                    &KernelReport::name);
    for (size_t index = 0; index < join.members.size(); ++index, ++report) {
      report->cudaJoin = join.name();
      report->cudaSchedule = describeMember(join, index);
    }
  }
}

static Expected<void> addCudaResources(Inspection &inspection, const Kernels &kernels) {
  Expected<std::string> ptxas = findPtxas();
  if (!ptxas) {
    inspection.withoutPtxas = ptxas.error().message;
    return {};
  }
  Expected<CudaCode> code = codegen::generateCudaCode(kernels.program(), kernels.graph->info);
  EVOC_TRY(code);
  Expected<std::map<std::string, CudaResources>> found;
  if (!code->entries.empty())
    found = assemble(*ptxas, code->ptx, inspection.cudaArchitecture);
  EVOC_TRY(found);
  for (auto [step, report] : llvm::zip_equal(stepsOf(kernels.program()), allKernels(inspection))) {
    std::set<std::string> entries{report.name};
    if (report.isLibrary) {
      const LibraryKernel kernel = describeLibrary(step);
      entries = kernel.entries;
      if (!kernel.ptx.empty() && !found->contains(*entries.begin())) {
        auto library = assemble(*ptxas, kernel.ptx, inspection.cudaArchitecture, entries);
        EVOC_TRY(library);
        found->merge(*library);
      }
    }
    for (const std::string &entry : entries)
      if (found->contains(entry))
        report.cudaResources.push_back(found->at(entry));
    if (auto joined = found->extract(report.cudaJoin))
      report.cudaResources.push_back(joined.mapped());
  }
  return {};
}

static Expected<void> addListings(Inspection &inspection, const Kernels &kernels,
                                  const InspectionRequest &request) {
  const ProgramOp program = kernels.program();
  auto add = [&](const std::string &kind, Listings listings) {
    // The first kernel of a join takes that entry too.
    for (KernelReport &kernel : allKernels(inspection))
      for (const std::string &name : {kernel.name, kernel.cudaJoin})
        if (auto found = listings.extract(name))
          llvm::append_range(kernel.listings[kind], found.mapped());
  };
  add("ir", listSteps(program));
  constexpr auto annotated = codegen::Output::AnnotatedAssembly;
  if (request.processor) {
    Expected<std::string> assembly = codegen::printCpuCode(program, *request.processor, annotated);
    EVOC_TRY(assembly);
    add("asm", listFunctions(*assembly));
  }
  if (!request.cudaArchitecture.empty()) {
    Expected<CudaCode> code = codegen::generateCudaCode(program, kernels.graph->info, annotated);
    EVOC_TRY(code);
    add("ptx", listFunctions(code->ptx));
  }
  return {};
}

Expected<Inspection> inspect(const Kernels &kernels, const InspectionRequest &request) {
  ProgramOp program = kernels.program();
  Inspection inspection{
      .sourcePath = kernels.graph->info.sourcePath,
      .sourceLines = kernels.graph->sourceLines,
      .optimizationLevel = kernels.optimizationLevel,
      .initialKernels =
          describePhase(program.getInitialPhase(), request, "generation 0 is complete"),
      .kernels = describePhase(program.getGenerationPhase(), request, "the generation is complete"),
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
  if (!request.cudaArchitecture.empty()) {
    addJoins(inspection, program);
    EVOC_TRY(addCudaResources(inspection, kernels));
  }
  if (request.isForPage) {
    inspection.flow = traceFlow(program.getGenerationPhase());
    EVOC_TRY(addListings(inspection, kernels, request));
  }
  return inspection;
}

} // namespace evoc::report
