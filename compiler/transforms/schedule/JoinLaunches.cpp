// Puts consecutive steps of a generation in one launch, where to take turns in a block costs less
// than to be launched. Needs schedule-cuda. Guarantees that a join stays within one loop or branch.
#include "compiler/costs/CudaCosts.h"
#include "compiler/transforms/Passes.h"
#include "runtime/plan/LibraryKernels.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::transforms {

#define GEN_PASS_DEF_JOINLAUNCHESPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

/// The most with which each thread may still have all 255 registers.
constexpr int64_t joinedThreads = 256;
/// A large GPU has a multiprocessor for each block, so the later members' registers and shared
/// memory keep none of them waiting.
constexpr int64_t mostJoinedBlocks = 128;
/// On a smaller one they may, which a longer kernel would not make up for by one launch less.
constexpr double longestSharedStart = 20 * costs::launchDelay;
/// Well within what every GPU allows a launch: 48 KiB, and 4 KiB of arguments.
constexpr int64_t mostJoinedSharedBytes = 32 << 10, mostJoinedArguments = 256;

struct Member {
  Operation *step;
  int64_t threadsPerRow = 1, rowsPerBlock = joinedThreads, blocks = 1;
  bool fillsDevice = false;
};

/// Blocks take more rows than usual only if there would be too many of them.
std::optional<Member> spreadOverBlocks(Member member, int64_t count) {
  for (; member.rowsPerBlock * member.threadsPerRow <= joinedThreads; member.rowsPerBlock *= 2)
    if (member.blocks = llvm::divideCeil(count, member.rowsPerBlock);
        member.blocks <= mostJoinedBlocks)
      return member;
  return {};
}

std::optional<Member> fitRows(RowsOp rows, bool isFirst) {
  const BlockShapeAttr alone = rows.getShapeAttr();
  const bool isStaged = evo::holds(
      rows, [](Operation *op) { return isa<SweepOp>(op) && cast<SweepOp>(op).getStaged() > 0; });
  if (!alone || isStaged || rows.takesRange() || alone.getThreadsPerRow() > joinedThreads)
    return {};
  const int64_t perRow =
      alone.getThreadsPerRow() > warpThreads ? joinedThreads : alone.getThreadsPerRow();
  Member member{rows, perRow, alone.getRowsPerBlock(), 1, alone.getFillsDevice()};
  const int64_t count = rows.getCount() / rows.getStep();
  if (count <= member.rowsPerBlock)
    return member;

  const double work = costs::estimateWorkPerThread(rows, perRow);
  if (costs::estimateCrowding(count * perRow, work, joinedThreads) <=
      (isFirst ? costs::handoverDelay : costs::launchDelay)) {
    member.rowsPerBlock = std::min(count, joinedThreads / perRow);
    return member;
  }
  return isFirst && work <= longestSharedStart ? spreadOverBlocks(member, count) : std::nullopt;
}

/// Of the library's kernels, the code generator writes only a top-k with a thread for each score.
std::optional<Member> fitStep(Operation *step, bool isFirst) {
  if (auto rows = dyn_cast<RowsOp>(step))
    return fitRows(rows, isFirst);
  auto library = dyn_cast<LibraryOp>(step);
  if (!library)
    return {};
  const Expected<LibraryKernel> kernel =
      findLibraryKernel(library.getKernel(), library.getParameters());
  const std::optional<TopKKernel> topk = kernel ? asTopK(*kernel) : std::nullopt;
  return topk && topk->scores <= joinedThreads ? std::optional(Member{step}) : std::nullopt;
}

SmallVector<Member> membersFrom(Operation *step, int64_t mostLocalBytes) {
  constexpr int64_t topkBytes = 2 * sizeof(uint64_t) * joinedThreads, foldBytes = 64;
  SmallVector<Member> members;
  int64_t sharedBytes = 0, localBytes = 0, arguments = 0;
  for (; step; step = step->getNextNode()) {
    const std::optional<Member> member = fitStep(step, members.empty());
    if (!member)
      break;
    if (auto rows = dyn_cast<RowsOp>(step)) {
      // The members' stacks add up, and a driver reserves the sum for every thread that the GPU
      // holds.
      const int64_t own = rows.getLocalBytes() * rows.getStep();
      localBytes += own;
      sharedBytes += member->threadsPerRow > 1 ? foldBytes + own * member->rowsPerBlock : 0;
      arguments += std::ssize(rows.getBuffers());
    } else {
      sharedBytes += topkBytes;
      arguments += step->getNumOperands() - 1;
    }
    if (sharedBytes > mostJoinedSharedBytes || localBytes > mostLocalBytes ||
        arguments > mostJoinedArguments)
      break;
    members.push_back(*member);
  }
  return members;
}

void writeJoin(ArrayRef<Member> members) {
  OpBuilder builder(members.front().step);
  auto shapes = llvm::map_to_vector(members, [&](const Member &each) -> Attribute {
    return builder.getAttr<BlockShapeAttr>(each.threadsPerRow, each.rowsPerBlock, each.fillsDevice);
  });
  auto join =
      JoinOp::create(builder, builder.getUnknownLoc(), nameOfStep(members.front().step) + "_joined",
                     members.front().blocks, joinedThreads, builder.getArrayAttr(shapes));
  Block &body = join.getBodyRegion().emplaceBlock();
  for (const Member &member : members)
    member.step->moveBefore(&body, body.end());
}

} // namespace

EVOC_PASS(JoinLaunchesPass) {
  ProgramOp program = getOperation();
  if (program.getUnfused())
    return;
  for (Operation *step : stepsOf(program.getGenerationPhase()))
    if (!isa<JoinOp>(step->getParentOp()))
      if (auto members = membersFrom(step, program.getLocalBytes()); members.size() > 1)
        writeJoin(members);
}

} // namespace evoc::transforms
