// Gives each kernel an entry, and each join another, and deals their rows to blocks.
#include "compiler/codegen/cuda/CudaCodegen.h"

#include "compiler/codegen/Bindings.h"
#include "compiler/codegen/cuda/BlockTopK.h"
#include "compiler/codegen/cuda/GpuFunction.h"

#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>

using namespace mlir;

namespace evoc::codegen {

using U32 = PackBackend::U32;

/// A launch has 4 KiB of arguments, of which the first two and a range take 24 bytes.
constexpr size_t mostBufferArguments = (4096 - 24) / sizeof(uint64_t);

static CudaCode::Entry emitKernelEntry(PackBuilder &b, kernel::RowsOp rows, const ProgramInfo &info,
                                       bool canHalt) {
  const kernel::BlockShapeAttr shape = rows.getShapeAttr();
  const int64_t rowsPerBlock = shape.getRowsPerBlock(), threadsPerBlock = shape.getThreads(),
                count = rows.getCount() / rows.getStep();
  const SmallVector<Value> buffers = rows.getBuffers();
  const bool takesBases = buffers.size() > mostBufferArguments;
  GpuFunction function(b, rows.getName().str(), threadsPerBlock, takesBases ? 2 : buffers.size(),
                       rows.takesRange());
  SmallVector<Value> pointers(function.buffers());
  if (takesBases)
    pointers = llvm::map_to_vector(
        buffers, [&](Value buffer) { return function.findInBases(bindBuffer(buffer, info)); });
  PackBackend n(b);
  U32 first = function.block() * n.u32(rowsPerBlock), end = n.u32(count);
  if (rows.takesRange()) {
    const U32 shift = n.u32(llvm::Log2_64(rows.getStep()));
    first = first + (function.range().first >> shift);
    end = function.range().second >> shift;
  }
  function.emitRows(rows, shape, pointers, first, end,
                    canHalt ? function.isBeforeHalt() : n.wrap<PackBackend::Mask>(b.always()));
  return {static_cast<uint32_t>(llvm::divideCeil(count, rowsPerBlock)),
          static_cast<uint32_t>(threadsPerBlock),
          static_cast<uint32_t>(rows.takesRange() ? rowsPerBlock * rows.getStep() : 0), takesBases};
}

/// The buffers that a join takes for one of its steps. A top-k needs no scratch there.
static SmallVector<Value> argumentsOf(Operation &step) {
  if (auto rows = dyn_cast<kernel::RowsOp>(step))
    return rows.getBuffers();
  return step.getOperands().drop_back();
}

static bool shareMemory(Value one, Value other) {
  kernel::BufferOp first = kernel::bufferOf(one), second = kernel::bufferOf(other);
  if (!first.getOffsets() || !second.getOffsets())
    return one == other;
  return llvm::any_of(std::array{0, 1}, [&](int parity) {
    const int64_t distance =
        kernel::offsetBytesOf(other, parity) - kernel::offsetBytesOf(one, parity);
    return -second.getBytes() < distance && distance < first.getBytes();
  });
}

/// Those that lie in memory which any of its steps writes.
static DenseSet<Value> findChangingBuffers(kernel::JoinOp join) {
  const kernel::BufferUses uses(join);
  return {llvm::from_range, llvm::make_filter_range(uses.all, [&](Value buffer) {
            return llvm::any_of(uses.written,
                                [&](Value other) { return shareMemory(buffer, other); });
          })};
}

/// Unless it `isShared` by all the blocks, one block runs it.
static void emitMember(PackBuilder &b, GpuFunction &function, Operation &step,
                       kernel::BlockShapeAttr shape, bool isShared, ValueRange pointers) {
  b.setLoc(step.getLoc());
  auto rows = dyn_cast<kernel::RowsOp>(step);
  if (!rows)
    return emitBlockTopK(b, cast<kernel::LibraryOp>(step), function.thread().pack[0], pointers);
  PackBackend n(b);
  const int64_t rowsPerBlock = shape.getRowsPerBlock(), count = rows.getCount() / rows.getStep();
  auto emitShare = [&](Value number) {
    function.emitRows(rows, shape, pointers, n.wrap<U32>(number) * n.u32(rowsPerBlock),
                      n.u32(count), n.wrap<PackBackend::Mask>(b.always()));
  };
  if (isShared)
    emitShare(function.block().pack[0]);
  else if (count <= rowsPerBlock)
    emitShare(b.integer(0));
  else
    b.loop(b.integer(0), b.integer(llvm::divideCeil(count, rowsPerBlock)), emitShare);
}

static CudaCode::Join emitJoinedEntry(PackBuilder &b, kernel::JoinOp join, bool canHalt) {
  const auto steps = llvm::to_vector(llvm::make_pointer_range(*join.getBody()));
  size_t bufferCount = 0;
  for (Operation *step : steps)
    bufferCount += argumentsOf(*step).size();
  b.setLoc(b.getUnknownLoc());
  GpuFunction function(b, join.getName().str(), join.getThreads(), bufferCount, /*hasRange=*/false,
                       findChangingBuffers(join));
  function.preferRegistersToOccupancy();
  const bool hasBlocks = join.getBlocks() > 1;
  ValueRange pointers = function.buffers();
  auto emitNext = [&](size_t number) {
    const size_t count = argumentsOf(*steps[number]).size();
    emitMember(b, function, *steps[number], cast<kernel::BlockShapeAttr>(join.getShapes()[number]),
               hasBlocks && number == 0, pointers.take_front(count));
    pointers = pointers.drop_front(count);
  };
  b.ifThen(canHalt ? function.isBeforeHalt().pack[0] : b.always(), [&] {
    emitNext(0);
    b.ifThen(hasBlocks ? function.arrive(join.getBlocks()) : b.always(), [&] {
      for (size_t next = 1; next < steps.size(); ++next) {
        if (next > 1 || !hasBlocks)
          gpu::BarrierOp::create(b);
        emitNext(next);
      }
    });
  });
  const uint32_t first = stepIndexOf(join);
  return {join.getName().str(), join.getBlocks(), join.getThreads(), first,
          first + static_cast<uint32_t>(steps.size())};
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
  program.walk(
      [&](kernel::JoinOp join) { code.joins.push_back(emitJoinedEntry(b, join, canHalt)); });

  // 6.3 is the first version of PTX that knows sm_75, so every driver for such a GPU takes it.
  Machine machine{.triple = "nvptx64-nvidia-cuda",
                  .cpu = "sm_75",
                  .features = "+ptx63",
                  .isHasty = program.getUnfused()};
  Expected<std::string> ptx = translateModule(*module, machine, output)();
  EVOC_TRY(ptx);
  code.ptx = std::move(*ptx);
  return code;
}

} // namespace evoc::codegen
