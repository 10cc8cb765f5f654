#include "compiler/CudaCandidates.h"

#include "compiler/costs/CudaCosts.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc {

static double launchTimeOf(RowsOp rows) {
  return costs::estimateLaunchTime(rows, rows.getShapeAttr().getThreadsPerRow());
}

/// Another way could save little on a kernel that takes less time than its launch.
static DenseSet<Operation *> findLongestKernels(ProgramOp program) {
  constexpr size_t mostKernels = 3;
  SmallVector<std::pair<double, Operation *>> timed;
  program.getGenerationPhase().walk([&](RowsOp rows) {
    if (const double time = launchTimeOf(rows); time >= costs::launchDelay && !program.getUnfused())
      timed.emplace_back(-time, rows);
  });
  llvm::stable_sort(timed, llvm::less_first());
  return {llvm::from_range, llvm::make_second_range(ArrayRef(timed).take_front(mostKernels))};
}

Expected<CudaCandidates> findCudaCandidates(const Kernels &kernels, bool hasAllVariants) {
  // The estimates are trusted to within this factor.
  constexpr double doubt = 3;
  CudaCandidates found;
  auto keep = [&](Expected<Kernels> copy) -> Expected<ProgramOp> {
    EVOC_TRY(copy);
    return found.copies.emplace_back(std::move(*copy)).program();
  };
  Expected<ProgramOp> usual = keep(scheduleForCuda(kernels)),
                      oneBlock = keep(scheduleForOneBlock(kernels));
  EVOC_TRY(usual);
  EVOC_TRY(oneBlock);
  found.unfit = oneBlock->getUnfit().value_or("");
  found.schedules = {.usual = *usual, .oneBlock = found.unfit.empty() ? *oneBlock : ProgramOp()};

  const DenseSet<Operation *> longest = findLongestKernels(*usual);
  if (longest.empty() && !hasAllVariants)
    return found;
  for (const char *way : {"thread", "warp", "block"}) {
    Expected<ProgramOp> other = keep(scheduleForCuda(kernels, way));
    EVOC_TRY(other);
    for (auto [step, otherStep] : llvm::zip_equal(stepsOf(*usual), stepsOf(*other))) {
      auto rows = dyn_cast<RowsOp>(step), variant = dyn_cast<RowsOp>(otherStep);
      if (rows && codegen::wayOf(rows.getShapeAttr()) != way &&
          codegen::wayOf(variant.getShapeAttr()) == way &&
          (hasAllVariants ||
           (longest.contains(rows) && launchTimeOf(variant) <= doubt * launchTimeOf(rows))))
        found.schedules.variants.push_back(variant);
    }
  }
  return found;
}

} // namespace evoc
