#include "compiler/report/CudaInspection.h"

#include "compiler/CudaCandidates.h"
#include "compiler/PlanBuilder.h"
#include "compiler/codegen/Bindings.h"
#include "compiler/report/Listings.h"
#include "compiler/report/Ptxas.h"
#include "compiler/report/Schedules.h"
#include "runtime/cuda/CudaLibrary.h"
#include "runtime/cuda/Schedule.h"
#include "runtime/cuda/ScheduleCache.h"
#include "runtime/cuda/Stretches.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::report {

static Expected<void> addCudaResources(Inspection &inspection, ProgramOp program,
                                       const CudaCode &code) {
  Expected<std::string> ptxas = findPtxas();
  if (!ptxas) {
    inspection.withoutPtxas = ptxas.error().message;
    return {};
  }
  std::map<std::string, CudaResources> found;
  auto addModule = [&](std::string_view ptx, const std::set<std::string> &entries) {
    return assemble(*ptxas, ptx, inspection.cudaArchitecture, entries).map([&](auto resources) {
      found.merge(resources);
    });
  };
  if (!code.entries.empty())
    EVOC_TRY(addModule(code.ptx, {}));
  if (code.wholeRun) {
    EVOC_TRY(addModule(code.wholeRun->ptx, {CudaCode::WholeRun::laterEntry}));
    inspection.cuda->blockResources = {found[CudaCode::WholeRun::laterEntry]};
  }
  for (auto [step, report] : llvm::zip_equal(stepsOf(program), allKernels(inspection))) {
    std::set<std::string> entries{report.name};
    if (auto op = dyn_cast<LibraryOp>(step))
      for (const cuda::LibraryLaunch &launch : cuda::libraryLaunchesOf(libraryKernelOf(op)))
        if (entries.insert(launch.entry); !launch.ptx.empty() && !found.contains(launch.entry))
          EVOC_TRY(addModule(launch.ptx, {launch.entry}));
    for (const std::string &entry : entries)
      if (found.contains(entry))
        report.cudaResources.push_back(found.at(entry));
    if (auto joined = found.extract(report.cudaJoin))
      report.cudaResources.push_back(joined.mapped());
  }
  return {};
}

static uint64_t countCudaLaunches(PhaseOp phase) {
  uint64_t count = 0;
  for (Operation *step : stepsOf(phase)) {
    auto library = dyn_cast<LibraryOp>(step);
    if (isa<JoinOp>(step->getParentOp()))
      count += step->getPrevNode() ? 0 : 1;
    else
      count += library ? cuda::libraryLaunchesOf(libraryKernelOf(library)).size() : 1;
  }
  return count;
}

static Expected<CudaReport> describeGenerations(const CudaCandidates &candidates, const Plan &plan,
                                                const std::string &asked) {
  const std::vector<cuda::Choice> choices = cuda::choicesOf(plan);
  const Expected<cuda::Schedule> schedule = cuda::parseSchedule(choices, asked);
  EVOC_TRY(schedule);
  ProgramOp usual = candidates.schedules.usual;
  const std::optional<CudaCode::WholeRun> &whole = plan.cudaCode->wholeRun;
  CudaReport report{.launches = countCudaLaunches(usual.getGenerationPhase()),
                    .hostWaits = cuda::countHostSteps(plan.generationSteps),
                    .generationsPerLaunch = cuda::generationsPerLaunch(plan, *schedule),
                    .schedule = cuda::formatSchedule(*schedule),
                    .blockThreads = whole ? whole->threadsPerBlock : 0,
                    .unfit = candidates.unfit};
  for (const cuda::Choice &choice : choices)
    report.choices.emplace_back(choice.name, choice.ways);
  for (const auto &[card, measured] : cuda::readMeasured(plan))
    report.measured[card] = measured.schedule;
  return report;
}

Expected<void> addCuda(Inspection &inspection, const Kernels &kernels,
                       const InspectionRequest &request) {
  const ProgramInfo &info = kernels.graph->info;
  const Expected<CudaCandidates> candidates =
      findCudaCandidates(kernels, cuda::needsAllVariants(request.cudaSchedule));
  EVOC_TRY(candidates);
  const codegen::CudaSchedules &schedules = candidates->schedules;
  for (auto [step, report] : llvm::zip_equal(stepsOf(schedules.usual), allKernels(inspection))) {
    report.cudaSchedule = describeCudaSchedule(step);
    if (auto rows = dyn_cast<RowsOp>(step); rows && rows.getCount() > report.rows)
      report.cudaSchedule += fmt::format(", for each of {} slices", rows.getCount() / report.rows);
    if (auto join = dyn_cast<JoinOp>(step->getParentOp()))
      report.cudaJoin = join.getName();
  }
  if (schedules.oneBlock)
    for (auto [step, report] : llvm::zip_equal(stepsOf(schedules.oneBlock), allKernels(inspection)))
      report.cudaBlockSchedule = describeCudaSchedule(step);

  Plan plan = buildPlan(kernels.program(), info);
  EVOC_TRY(codegen::generateCudaCode(schedules, info).map([&](CudaCode code) {
    plan.cudaCode = std::move(code);
  }));
  EVOC_TRY(describeGenerations(*candidates, plan, request.cudaSchedule).map([&](CudaReport report) {
    inspection.cuda = std::move(report);
  }));
  EVOC_TRY(addCudaResources(inspection, schedules.usual, *plan.cudaCode));
  if (!request.isForPage)
    return {};
  return codegen::generateCudaCode({schedules.usual}, info, codegen::Output::AnnotatedAssembly)
      .map([&](const CudaCode &code) { addListings(inspection, "ptx", listFunctions(code.ptx)); });
}

} // namespace evoc::report
