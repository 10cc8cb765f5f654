#include "compiler/codegen/cuda/Joins.h"

#include "compiler/transforms/Work.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::codegen {

// In the time of one warp's instructions, of about two cycles each. A launch that waits for another
// takes 1.3 us on an H100. The rest are estimates: of handing over to the last block, and of a
// row's wait for memory.
constexpr double launchDelay = 1000, handoverDelay = 600, passDelay = 300;
/// A multiprocessor issues for so many warps at once.
constexpr int64_t warpsAtOnce = 4;
/// A large GPU has a multiprocessor for each block, so the later members' registers and shared
/// memory keep none of them waiting.
constexpr int64_t mostJoinedBlocks = 128;
/// On a smaller one they may, which a longer kernel would not make up for by one launch less.
constexpr double longestSharedStart = 20 * launchDelay;
/// Well within what every GPU allows a launch: 48 KiB, and 4 KiB of arguments.
constexpr int64_t mostJoinedSharedBytes = 32 << 10, mostJoinedArguments = 256;

std::string JoinedLaunch::name() const { return nameOfStep(members.front().step) + "_joined"; }

SmallVector<Value> argumentsOf(Operation *step) {
  auto topk = dyn_cast<TopKOp>(step);
  if (!topk)
    return BufferUses(step).all.takeVector();
  SmallVector<Value> buffers(topk.getSegments());
  buffers.push_back(topk.getIndices());
  return buffers;
}

/// Blocks take more rows than usual only if there would be too many of them.
static std::optional<JoinedLaunch::Member> spreadOverBlocks(JoinedLaunch::Member member,
                                                            int64_t count) {
  BlockShape &shape = member.schedule.shape;
  for (; shape.rowsPerBlock * shape.threadsPerRow <= joinedThreadsPerBlock; shape.rowsPerBlock *= 2)
    if (member.blocks = llvm::divideCeil(count, shape.rowsPerBlock);
        member.blocks <= mostJoinedBlocks)
      return member;
  return {};
}

static std::optional<JoinedLaunch::Member> fitRows(RowsOp rows, bool isFirst) {
  JoinedLaunch::Member member{rows, chooseCudaSchedule(rows)};
  BlockShape &shape = member.schedule.shape;
  if (takesRange(rows) || shape.threadsPerRow > joinedThreadsPerBlock)
    return {};
  if (shape.threadsPerRow > warpThreads)
    shape.threadsPerRow = joinedThreadsPerBlock;
  const int64_t count = rows.getCount() / member.schedule.rowBlock;
  if (count <= shape.rowsPerBlock)
    return member;

  // In one block, warps take turns that they would have had at once.
  const double work =
      static_cast<double>(member.schedule.rowBlock) *
      estimateWorkPerLane(rows, member.schedule.spread, shape.threadsPerRow, partsPerThread);
  auto extraTurns = [&](int64_t threadsAtOnce) {
    return static_cast<double>(llvm::divideCeil(count * shape.threadsPerRow, threadsAtOnce) - 1);
  };
  const double crowding =
      extraTurns(warpsAtOnce * warpThreads) * work + extraTurns(joinedThreadsPerBlock) * passDelay;
  if (crowding <= (isFirst ? handoverDelay : launchDelay)) {
    shape.rowsPerBlock = std::min(count, joinedThreadsPerBlock / shape.threadsPerRow);
    return member;
  }
  return isFirst && work <= longestSharedStart ? spreadOverBlocks(std::move(member), count)
                                               : std::nullopt;
}

static std::optional<JoinedLaunch::Member> fitStep(Operation *step, bool isFirst) {
  if (auto rows = dyn_cast<RowsOp>(step))
    return fitRows(rows, isFirst);
  if (auto topk = dyn_cast<TopKOp>(step); topk && topk.getScoreCount() <= joinedThreadsPerBlock)
    return JoinedLaunch::Member{step};
  return {};
}

/// At most.
static int64_t sharedBytesOf(const JoinedLaunch::Member &member) {
  constexpr int64_t topkBytes = 2 * sizeof(uint64_t) * joinedThreadsPerBlock, foldBytes = 64;
  auto rows = dyn_cast<RowsOp>(member.step);
  if (!rows)
    return topkBytes;
  const CudaSchedule &schedule = member.schedule;
  return schedule.spread.empty()
             ? 0
             : foldBytes + localBytesOf(rows) * schedule.rowBlock * schedule.shape.rowsPerBlock;
}

static JoinedLaunch joinFrom(Operation *step) {
  JoinedLaunch join;
  int64_t sharedBytes = 0, localBytes = 0, arguments = 0;
  for (; step; step = step->getNextNode()) {
    std::optional<JoinedLaunch::Member> member = fitStep(step, join.members.empty());
    if (!member)
      break;
    sharedBytes += sharedBytesOf(*member);
    arguments += std::ssize(argumentsOf(step));
    // The members' stacks add up, and a driver reserves the sum for every thread that the GPU
    // holds.
    if (auto rows = dyn_cast<RowsOp>(step))
      localBytes += localBytesOf(rows) * member->schedule.rowBlock;
    if (sharedBytes > mostJoinedSharedBytes || localBytes > transforms::mostLocalBytes(step) ||
        arguments > mostJoinedArguments)
      break;
    join.members.push_back(std::move(*member));
  }
  return join;
}

std::vector<JoinedLaunch> chooseJoins(ProgramOp program) {
  std::vector<JoinedLaunch> joins;
  if (isUnfused(program))
    return joins;
  const SmallVector<Operation *> steps = stepsOf(program.getGenerationPhase());
  for (size_t next = 0; next < steps.size();) {
    JoinedLaunch join = joinFrom(steps[next]);
    next += std::max<size_t>(join.members.size(), 1);
    if (join.members.size() > 1)
      joins.push_back(std::move(join));
  }
  return joins;
}

static bool shareMemory(Value one, Value other) {
  BufferOp first = bufferOf(one), second = bufferOf(other);
  if (!first.getOffsets() || !second.getOffsets())
    return one == other;
  return llvm::any_of(std::array{0, 1}, [&](int parity) {
    const int64_t distance = offsetBytesOf(other, parity) - offsetBytesOf(one, parity);
    return -second.getBytes() < distance && distance < first.getBytes();
  });
}

DenseSet<Value> findChangingBuffers(const JoinedLaunch &join) {
  DenseSet<Value> written, changing;
  for (const JoinedLaunch::Member &member : join.members)
    written.insert_range(BufferUses(member.step).written);
  for (const JoinedLaunch::Member &member : join.members)
    for (Value buffer : argumentsOf(member.step))
      if (llvm::any_of(written, [&](Value other) { return shareMemory(buffer, other); }))
        changing.insert(buffer);
  return changing;
}

} // namespace evoc::codegen
