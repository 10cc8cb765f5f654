// Deals every step to the threads of one CUDA block, which then runs whole generations by itself.
// Needs a planned arena. Guarantees that the program has either `block_threads` or `unfit`.
#include "compiler/costs/CudaCosts.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/schedule/RowThreads.h"
#include "runtime/plan/LibraryKernels.h"
#include "runtime/support/MemoryText.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::transforms {

#define GEN_PASS_DEF_SCHEDULEONEBLOCKPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

/// With more, a thread would have fewer than 128 registers.
constexpr int64_t mostRunThreads = 512;
/// A larger arena would not even stay in the second-level cache, with a run on each multiprocessor.
constexpr uint64_t mostRunArenaBytes = 1 << 20;
/// What a step may keep in shared memory. The rest of that is for the arena.
constexpr int64_t mostStepBytes = 16 << 10;
/// About 2 ms. Blocks of a batch would still fill a GPU, but a phase must end promptly.
constexpr double longestRunPhase = 1500 * costs::launchDelay;

/// Of a step that is no kernel; or more than a block has, if the code generator cannot write it.
int64_t threadsOfStep(Operation *step) {
  // Their keys take 32 KiB.
  constexpr int64_t mostScores = 2048;
  auto library = dyn_cast<LibraryOp>(step);
  const Expected<LibraryKernel> kernel =
      library ? findLibraryKernel(library.getKernel(), library.getParameters()) : badInput("none");
  if (!kernel)
    return INT64_MAX;
  if (const std::optional<TopKKernel> topk = asTopK(*kernel))
    return topk->scores > mostScores ? INT64_MAX : std::min(topk->scores, mostRunThreads);
  if (std::holds_alternative<ScatterKernel>(*kernel))
    return warpThreads;
  const auto *fronts = std::get_if<FrontsKernel>(&*kernel);
  constexpr int64_t mostObjectives = 16;
  return fronts && fronts->objectives <= mostObjectives &&
                 4 * fronts->objectives * fronts->points < mostStepBytes
             ? fronts->points
             : INT64_MAX;
}

std::string whyUnfit(ProgramOp program) {
  if (program.getUnfused())
    return "-O0 gives each op a launch";
  if (*program.getArenaBytes() > mostRunArenaBytes)
    return fmt::format("its arena is larger than {}", formatMemorySize(mostRunArenaBytes));
  for (Operation *step : stepsOf(program)) {
    auto rows = dyn_cast<RowsOp>(step);
    if (isa<ExternOp>(step) || (rows && rows.takesRange()))
      return fmt::format("the host has a part in {}", nameOfStep(step));
    if (!rows && threadsOfStep(step) > mostRunThreads)
      return fmt::format("{} is too large for one", nameOfStep(step));
  }
  return "";
}

/// The best way to deal one kernel to a block.
struct Dealing {
  RowThreads *kernel = nullptr;
  BlockShapeAttr shape;
  double time = INFINITY;
};

struct BlockStep {
  RowsOp rows;
  RowThreads plain, collapsed;

  Dealing dealTo(int64_t blockThreads) {
    // A thread's stack lies in the GPU's own memory.
    constexpr int64_t mostStackBytes = 256;
    Dealing best;
    auto consider = [&](RowThreads &kernel, int64_t threads) {
      if (threads > 1 && kernel.spreading().loops.empty())
        return;
      kernel.spreadOver(threads);
      const int64_t sharedBytes = kernel.rows().getSharedBytes(), count = rows.getCount();
      const int64_t most = std::clamp<int64_t>(mostStepBytes / std::max<int64_t>(sharedBytes, 1), 1,
                                               blockThreads / threads);
      // The passes are even, and of whole warps where the rows allow it.
      const int64_t even = llvm::alignTo(llvm::divideCeil(count, llvm::divideCeil(count, most)),
                                         llvm::divideCeil(warpThreads, threads));
      const auto shape =
          BlockShapeAttr::get(rows.getContext(), threads, std::min({even, most, count}),
                              /*fills_device=*/true);
      const bool hasStack = kernel.rows().getLocalBytes() - sharedBytes > mostStackBytes;
      const double time = costs::estimateTimeInBlock(kernel.rows(), shape) * (hasStack ? 4 : 1);
      if (time < best.time)
        best = {&kernel, shape, time};
    };
    consider(plain, 1);
    for (int64_t threads = partsPerThread; threads <= warpThreads; threads *= 2) {
      consider(plain, threads);
      consider(collapsed, threads);
    }
    consider(collapsed, blockThreads);
    return best;
  }
};

/// The least with which a generation is not much slower, since a batch can have more such blocks.
int64_t chooseBlockThreads(ProgramOp program, MutableArrayRef<BlockStep> kernels) {
  int64_t least = 2 * warpThreads;
  for (Operation *step : stepsOf(program))
    if (!isa<RowsOp>(step))
      least = std::max<int64_t>(least, llvm::PowerOf2Ceil(threadsOfStep(step)));
  int64_t best = least;
  double bestTime = INFINITY;
  for (int64_t threads = least; threads <= mostRunThreads; threads *= 2) {
    double time = 0;
    for (BlockStep &kernel : kernels)
      if (program.getGenerationPhase()->isAncestor(kernel.rows))
        time += kernel.dealTo(threads).time;
    if (time < 0.9 * bestTime)
      std::tie(best, bestTime) = std::pair(threads, time);
  }
  return best;
}

/// Once the kernels have their shapes.
std::string whyStillUnfit(ProgramOp program) {
  for (PhaseOp phase : {program.getInitialPhase(), program.getGenerationPhase()}) {
    int64_t stackBytes = 0;
    phase.walk([&](RowsOp rows) { stackBytes += rows.getLocalBytes() - rows.getSharedBytes(); });
    if (std::cmp_greater(stackBytes, program.getLocalBytes()))
      return "its kernels' stacks would add up to too much";
    if (costs::estimatePhaseTime(phase) > longestRunPhase)
      return fmt::format("{} has too much work for one",
                         phase == program.getInitialPhase() ? "generation 0" : "a generation");
  }
  return "";
}

} // namespace

EVOC_PASS(ScheduleOneBlockPass) {
  ProgramOp program = getOperation();
  if (const std::string reason = whyUnfit(program); !reason.empty())
    return program.setUnfit(reason);
  program.walk([](SortOp sort) { expandSort(sort, costs::longestUnsharedSort); });
  SmallVector<BlockStep, 0> kernels;
  for (Operation *step : stepsOf(program))
    if (auto rows = dyn_cast<RowsOp>(step))
      kernels.push_back({rows, {rows, /*isForBlock=*/false}, {rows, /*isForBlock=*/true}});
  program.setBlockThreads(chooseBlockThreads(program, kernels));
  for (BlockStep &kernel : kernels) {
    const Dealing dealing = kernel.dealTo(program.getBlockThreads());
    dealing.kernel->moveInto(kernel.rows, dealing.shape);
  }
  if (const std::string reason = whyStillUnfit(program); !reason.empty()) {
    program.removeBlockThreadsAttr();
    program.setUnfit(reason);
  }
}

} // namespace evoc::transforms
