#include "compiler/report/Schedules.h"

#include "compiler/codegen/Bindings.h"
#include "runtime/cpu/CpuLibrary.h"
#include "runtime/cuda/CudaLibrary.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::report {

static std::string describeExchange(ExternOp call) {
  return call.getFed() ? "each rank runs the kernel before on its rows, and sends the scores"
                       : "the ranks send scores that each has computed in full";
}

std::string describeCpuSchedule(Operation *step, int64_t lanes) {
  if (auto call = dyn_cast<ExternOp>(step))
    return call.getExchanges() ? describeExchange(call) : "gives your code the rows where they lie";
  if (auto library = dyn_cast<LibraryOp>(step))
    return std::string(describeOnCpu(libraryKernelOf(library)));
  auto rows = cast<RowsOp>(step);
  if (evo::holds<BlockOp>(rows))
    return fmt::format("{} lanes along each row, and across {} rows for the scalar work", lanes,
                       rows.getStep());
  if (rows.getSpread())
    return fmt::format("{} lanes across rows", lanes);
  if (!evo::holds(rows, isSpreadSweep) && !evo::holds<SortOp>(rows))
    return "one element at a time";
  return fmt::format("{} lanes along each row{}", lanes,
                     rows.getStep() > 1 ? fmt::format(", {} rows at a time", rows.getStep()) : "");
}

static std::string describeShape(RowsOp rows, BlockShapeAttr shape) {
  const int64_t threads = shape.getThreadsPerRow();
  const bool isStaged = evo::holds(
      rows, [](Operation *op) { return isa<SweepOp>(op) && cast<SweepOp>(op).getStaged() > 0; });
  return fmt::format("{} per {}{}",
                     threads == 1             ? "a thread"
                     : threads < warpThreads  ? fmt::format("{} threads", threads)
                     : threads == warpThreads ? "a warp"
                                              : fmt::format("{} warps", threads / warpThreads),
                     rows.getStep() > 1 ? fmt::format("{} rows", rows.getStep()) : "row",
                     isStaged ? ", with a product tiled through shared memory" : "");
}

static std::string describeMember(JoinOp join, Operation *step) {
  const auto number = std::distance(join.getBody()->begin(), step->getIterator());
  const std::string name = join.getName().str();
  const std::string work =
      isa<RowsOp>(step)
          ? describeShape(cast<RowsOp>(step), cast<BlockShapeAttr>(join.getShapes()[number]))
          : "a thread per score";
  if (join.getBlocks() == 1)
    return fmt::format("{}, in the one block of {}", work, name);
  return number == 0 ? fmt::format("{}, in the {} blocks of {}", work, join.getBlocks(), name)
                     : fmt::format("{}, in the last block of {} to finish", work, name);
}

std::string describeCudaSchedule(Operation *step) {
  if (isa<LibraryOp>(step) && step->getParentOfType<ProgramOp>().getBlockThreads() > 0)
    return "the block's threads share it";
  if (auto join = dyn_cast<JoinOp>(step->getParentOp()))
    return describeMember(join, step);
  if (auto rows = dyn_cast<RowsOp>(step))
    return describeShape(rows, rows.getShapeAttr());
  if (auto library = dyn_cast<LibraryOp>(step))
    return cuda::describeOnCuda(libraryKernelOf(library));
  auto call = cast<ExternOp>(step);
  if (call.getExchanges())
    return describeExchange(call);
  return call.getFed() ? "copies chunks to the host while the kernel before makes the next"
                       : "copies a chunk to the host while the one before is evaluated";
}

} // namespace evoc::report
