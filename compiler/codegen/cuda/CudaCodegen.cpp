// Gives each kernel an entry, and each join another, and deals their rows to blocks.
#include "compiler/codegen/cuda/CudaCodegen.h"

#include "compiler/codegen/Bindings.h"
#include "compiler/codegen/cuda/BlockTopK.h"
#include "compiler/codegen/cuda/GpuFunction.h"
#include "compiler/codegen/cuda/Joins.h"

#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>

using namespace mlir;

namespace evoc::codegen {

using U32 = PackBackend::U32;

/// A launch has 4 KiB of arguments, of which the first two and a range take 24 bytes.
constexpr size_t mostBufferArguments = (4096 - 24) / sizeof(uint64_t);

static CudaCode::Entry emitKernelEntry(PackBuilder &b, kernel::RowsOp rows, const ProgramInfo &info,
                                       bool canHalt) {
  const CudaSchedule schedule = chooseCudaSchedule(rows);
  const int64_t rowsPerBlock = schedule.shape.rowsPerBlock,
                threadsPerBlock = schedule.shape.threadsPerRow * rowsPerBlock,
                count = rows.getCount() / schedule.rowBlock;
  const SmallVector<Value> buffers = argumentsOf(rows);
  const bool takesBases = buffers.size() > mostBufferArguments;
  GpuFunction function(b, rows.getName().str(), threadsPerBlock, takesBases ? 2 : buffers.size(),
                       takesRange(rows));
  SmallVector<Value> pointers(function.buffers());
  if (takesBases)
    pointers = llvm::map_to_vector(
        buffers, [&](Value buffer) { return function.findInBases(bindBuffer(buffer, info)); });
  PackBackend n(b);
  U32 first = function.block() * n.u32(rowsPerBlock), end = n.u32(count);
  if (takesRange(rows)) {
    const U32 shift = n.u32(llvm::Log2_64(schedule.rowBlock));
    first = first + (function.range().first >> shift);
    end = function.range().second >> shift;
  }
  function.emitRows(rows, schedule, pointers, first, end,
                    canHalt ? function.isBeforeHalt() : n.wrap<PackBackend::Mask>(b.always()));
  return {static_cast<uint32_t>(llvm::divideCeil(count, rowsPerBlock)),
          static_cast<uint32_t>(threadsPerBlock),
          static_cast<uint32_t>(takesRange(rows) ? rowsPerBlock * schedule.rowBlock : 0),
          {},
          takesBases};
}

static void emitMember(PackBuilder &b, GpuFunction &function, const JoinedLaunch::Member &member,
                       ValueRange pointers) {
  b.setLoc(member.step->getLoc());
  auto rows = dyn_cast<kernel::RowsOp>(member.step);
  if (!rows)
    return emitBlockTopK(b, cast<kernel::TopKOp>(member.step), function.thread().pack[0], pointers);
  PackBackend n(b);
  const int64_t rowsPerBlock = member.schedule.shape.rowsPerBlock,
                count = rows.getCount() / member.schedule.rowBlock;
  auto emitShare = [&](Value number) {
    function.emitRows(rows, member.schedule, pointers, n.wrap<U32>(number) * n.u32(rowsPerBlock),
                      n.u32(count), n.wrap<PackBackend::Mask>(b.always()));
  };
  if (member.blocks > 1)
    emitShare(function.block().pack[0]);
  else if (count <= rowsPerBlock)
    emitShare(b.integer(0));
  else
    b.loop(b.integer(0), b.integer(llvm::divideCeil(count, rowsPerBlock)), emitShare);
}

static CudaCode::Entry emitJoinedEntry(PackBuilder &b, const JoinedLaunch &join, bool canHalt) {
  CudaCode::Entry entry{static_cast<uint32_t>(join.blocks()), joinedThreadsPerBlock};
  size_t bufferCount = 0;
  for (const JoinedLaunch::Member &member : join.members) {
    entry.steps.push_back(kernel::nameOfStep(member.step));
    bufferCount += argumentsOf(member.step).size();
  }
  b.setLoc(b.getUnknownLoc());
  GpuFunction function(b, join.name(), joinedThreadsPerBlock, bufferCount, /*hasRange=*/false,
                       findChangingBuffers(join));
  function.preferRegistersToOccupancy();
  ValueRange pointers = function.buffers();
  auto emitNext = [&](const JoinedLaunch::Member &member) {
    const size_t count = argumentsOf(member.step).size();
    emitMember(b, function, member, pointers.take_front(count));
    pointers = pointers.drop_front(count);
  };
  b.ifThen(canHalt ? function.isBeforeHalt().pack[0] : b.always(), [&] {
    emitNext(join.members.front());
    b.ifThen(join.blocks() > 1 ? function.arrive(join.blocks()) : b.always(), [&] {
      for (size_t next = 1; next < join.members.size(); ++next) {
        if (join.members[next - 1].blocks == 1)
          gpu::BarrierOp::create(b);
        emitNext(join.members[next]);
      }
    });
  });
  return entry;
}

Expected<CudaCode> generateCudaCode(kernel::ProgramOp program, const ProgramInfo &info,
                                    Output output) {
  OwningOpRef<ModuleOp> module = createModule(*program.getContext());
  program.getContext()->loadDialect<gpu::GPUDialect, NVVM::NVVMDialect>();
  PackBuilder b(program.getContext());
  b.setInsertionPointToEnd(module->getBody());
  b.setInsertionPointToEnd(gpu::GPUModuleOp::create(b, "kernels").getBody());
  // To look at the halt word delays every other load.
  const bool canHalt =
      program.walk([](kernel::CheckOp) { return WalkResult::interrupt(); }).wasInterrupted();
  CudaCode code;
  program.walk([&](kernel::RowsOp rows) {
    code.entries[rows.getName().str()] = emitKernelEntry(b, rows, info, canHalt);
  });
  for (const JoinedLaunch &join : chooseJoins(program))
    code.entries[join.name()] = emitJoinedEntry(b, join, canHalt);

  // 6.3 is the first version of PTX that knows sm_75, so every driver for such a GPU takes it.
  Machine machine{.triple = "nvptx64-nvidia-cuda",
                  .cpu = "sm_75",
                  .features = "+ptx63",
                  .isHasty = isUnfused(program)};
  Expected<std::string> ptx = translateModule(*module, machine, output)();
  EVOC_TRY(ptx);
  code.ptx = std::move(*ptx);
  return code;
}

} // namespace evoc::codegen
