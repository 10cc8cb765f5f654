// Gives each kernel an entry, and each join another, and deals their rows to blocks.
#include "compiler/codegen/cuda/CudaCodegen.h"

#include "compiler/codegen/Bindings.h"
#include "compiler/codegen/cuda/GpuFunction.h"
#include "compiler/codegen/cuda/WholeRun.h"
#include "compiler/costs/CudaCosts.h"

#include <llvm/Support/ThreadPool.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>

using namespace mlir;

namespace evoc::codegen {

using U32 = PackBackend::U32;

/// A launch has 4 KiB of arguments, of which the first two and a range take 24 bytes.
constexpr size_t mostBufferArguments = (4096 - 24) / sizeof(uint64_t);

std::string wayOf(kernel::BlockShapeAttr shape) {
  const int64_t threads = shape.getThreadsPerRow();
  return threads == 1 ? "thread" : threads <= warpThreads ? "warp" : "block";
}

static CudaCode::Entry emitKernelEntry(PackBuilder &b, const std::string &name, kernel::RowsOp rows,
                                       const ProgramInfo &info, bool canHalt) {
  const kernel::BlockShapeAttr shape = rows.getShapeAttr();
  const int64_t rowsPerBlock = shape.getRowsPerBlock(), threadsPerBlock = shape.getThreads(),
                count = rows.getCount() / rows.getStep();
  const SmallVector<Value> buffers = rows.getBuffers();
  const bool takesBases = buffers.size() > mostBufferArguments;
  GpuFunction function(b, name, threadsPerBlock, takesBases ? 2 : buffers.size(),
                       rows.takesRange() ? 2 : 0);
  SmallVector<Value> pointers(function.pointers());
  if (takesBases)
    pointers = llvm::map_to_vector(buffers, [&](Value buffer) {
      return function.find(bindBuffer(buffer, info), function.pointers()[0],
                           function.pointers()[1]);
    });
  PackBackend n(b);
  U32 first = function.block() * n.u32(rowsPerBlock), end = n.u32(count);
  if (rows.takesRange()) {
    const U32 shift = n.u32(llvm::Log2_64(rows.getStep()));
    first = first + (function.intArgument(0) >> shift);
    end = function.intArgument(1) >> shift;
  }
  function.emitRows(rows, shape, pointers, first, end,
                    canHalt ? function.isBeforeHalt() : n.wrap<PackBackend::Mask>(b.always()));
  return {static_cast<uint32_t>(llvm::divideCeil(count, rowsPerBlock)),
          static_cast<uint32_t>(threadsPerBlock),
          static_cast<uint32_t>(rows.takesRange() ? rowsPerBlock * rows.getStep() : 0), takesBases,
          wayOf(shape)};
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

static CudaCode::Join emitJoinedEntry(PackBuilder &b, kernel::JoinOp join, bool canHalt) {
  const auto steps = llvm::to_vector(llvm::make_pointer_range(*join.getBody()));
  size_t bufferCount = 0;
  for (Operation *step : steps)
    bufferCount += argumentsOf(step).size();
  b.setLoc(b.getUnknownLoc());
  GpuFunction function(b, join.getName().str(), join.getThreads(), bufferCount, 0);
  function.inputs.changing = findChangingBuffers(join);
  function.preferRegistersToOccupancy();
  const bool hasBlocks = join.getBlocks() > 1;
  ValueRange pointers = function.pointers();
  auto emitNext = [&](size_t number) {
    const size_t count = argumentsOf(steps[number]).size();
    const auto shape = cast<kernel::BlockShapeAttr>(join.getShapes()[number]);
    if (hasBlocks && number == 0) {
      PackBackend n(b);
      auto rows = cast<kernel::RowsOp>(steps[0]);
      b.setLoc(rows.getLoc());
      function.emitRows(rows, shape, pointers.take_front(count),
                        function.block() * n.u32(shape.getRowsPerBlock()),
                        n.u32(rows.getCount() / rows.getStep()),
                        n.wrap<PackBackend::Mask>(b.always()));
    } else {
      function.emitStep(steps[number], shape, pointers.take_front(count));
    }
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

/// Of the entries that `emit` writes.
static LlvmJob translateEntries(kernel::ProgramOp program, Output output,
                                function_ref<void(PackBuilder &)> emit) {
  OwningOpRef<ModuleOp> module = createModule(*program.getContext());
  program.getContext()->loadDialect<gpu::GPUDialect, NVVM::NVVMDialect>();
  PackBuilder b(program.getContext());
  b.setInsertionPointToEnd(module->getBody());
  b.setInsertionPointToEnd(gpu::GPUModuleOp::create(b, "kernels").getBody());
  emit(b);
  // 6.3 is the first version of PTX that knows sm_75, so every driver for such a GPU takes it.
  const Machine machine{.triple = "nvptx64-nvidia-cuda",
                        .cpu = "sm_75",
                        .features = "+ptx63",
                        .isHasty = program.getUnfused()};
  return translateModule(*module, machine, output);
}

static uint32_t delayPercentOf(const CudaSchedules &schedules) {
  auto timeOf = [](kernel::ProgramOp program) {
    return costs::estimatePhaseTime(program.getGenerationPhase());
  };
  return static_cast<uint32_t>(100 * timeOf(schedules.oneBlock) /
                               std::max(timeOf(schedules.usual), costs::launchDelay));
}

Expected<CudaCode> generateCudaCode(const CudaSchedules &schedules, const ProgramInfo &info,
                                    Output output) {
  kernel::ProgramOp program = schedules.usual;
  CudaCode code{.canPause = info.evaluationsOffsetBytes.has_value()};
  // To look at the halt word delays every other load.
  const bool canHalt = code.canPause || evo::holds<kernel::CheckOp>(program);
  llvm::DefaultThreadPool threads;
  SmallVector<std::pair<std::string *, std::shared_future<Expected<std::string>>>> texts;
  auto addModule = [&](std::string &ptx, function_ref<void(PackBuilder &)> emit) {
    auto job = std::make_shared<LlvmJob>(translateEntries(program, output, emit));
    texts.emplace_back(&ptx, threads.async([job] { return (*job)(); }));
  };
  addModule(code.ptx, [&](PackBuilder &b) {
    program.walk([&](kernel::RowsOp rows) {
      const std::string name = rows.getName().str();
      code.entries[name] = emitKernelEntry(b, name, rows, info, canHalt);
    });
    program.walk(
        [&](kernel::JoinOp join) { code.joins.push_back(emitJoinedEntry(b, join, canHalt)); });
  });
  if (kernel::ProgramOp oneBlock = schedules.oneBlock) {
    code.wholeRun = {"", oneBlock.getBlockThreads(), delayPercentOf(schedules)};
    addModule(code.wholeRun->ptx, [&](PackBuilder &b) { emitWholeRun(b, oneBlock, info); });
  }
  if (!schedules.variants.empty())
    addModule(code.variantsPtx, [&](PackBuilder &b) {
      for (kernel::RowsOp rows : schedules.variants) {
        CudaCode::Variant variant{rows.getName().str(), {.way = wayOf(rows.getShapeAttr())}};
        variant.entry = emitKernelEntry(b, variant.name(), rows, info, canHalt);
        code.variants.push_back(std::move(variant));
      }
    });
  for (auto &[ptx, text] : texts) {
    EVOC_TRY(text.get());
    *ptx = *text.get();
  }
  return code;
}

} // namespace evoc::codegen
