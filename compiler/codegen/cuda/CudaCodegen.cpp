// Gives each kernel a gpu.func with the signature that CudaCode describes, and a warp or a thread
// to each row.
#include "compiler/codegen/cuda/CudaCodegen.h"

#include "compiler/codegen/Backend.h"
#include "compiler/codegen/KernelEmitter.h"
#include "compiler/codegen/PackBackend.h"
#include "compiler/codegen/cuda/WarpLanes.h"

#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

#include <numeric>

using namespace mlir;

namespace evoc::codegen {

using U32 = PackBackend::U32;
using U64 = PackBackend::U64;

constexpr int64_t mostThreadsPerBlock = 128;
constexpr unsigned globalMemory = 1;

static Block &addFunction(PackBuilder &b, kernel::RowsOp rows, int64_t threadsPerBlock) {
  Type pointer = LLVM::LLVMPointerType::get(b.getContext(), globalMemory);
  SmallVector<Type> arguments{pointer, b.getI32Type()};
  arguments.append(kernel::BufferUses(rows).all.size(), pointer);
  auto function = gpu::GPUFuncOp::create(b, rows.getName(), b.getFunctionType(arguments, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  function.setKnownBlockSize(ArrayRef<int32_t>{static_cast<int32_t>(threadsPerBlock), 1, 1});
  return function.getBody().front();
}

/// The sweeps that a warp shares. With none, each thread takes a row.
static SpreadLoops chooseWarpSweeps(kernel::RowsOp rows) {
  SpreadLoops spread = chooseSpreadLoops(rows, {warpThreads, warpThreads * partsPerThread,
                                                /*scatteredCost=*/warpThreads, /*leastPasses=*/1,
                                                /*leastExtent=*/9});
  spread.erase(rows);
  return spread;
}

/// One, if the locals of more would not fit in shared memory.
static int64_t chooseRowsPerWarp(kernel::RowsOp rows, const SpreadLoops &spread) {
  constexpr int64_t mostLocalBytes = 2 << 10;
  int64_t localBytes = 0;
  rows.walk(
      [&](kernel::LocalOp local) { localBytes += llvm::alignTo(kernel::bytesOf(local), 16); });
  return localBytes > mostLocalBytes
             ? 1
             : std::gcd<int64_t>(chooseRowBlock(rows, spread), rows.getCount());
}

std::string describeCudaSchedule(kernel::RowsOp rows) {
  SpreadLoops spread = chooseWarpSweeps(rows);
  if (int64_t rowsPerWarp = chooseRowsPerWarp(rows, spread); rowsPerWarp > 1)
    return fmt::format("a warp per {} rows", rowsPerWarp);
  return spread.empty() ? "a thread per row" : "a warp per row";
}

static CudaCode::Entry emitFunction(PackBuilder &b, kernel::RowsOp rows) {
  SpreadLoops spread = chooseWarpSweeps(rows);
  bool isWarpPerRow = !spread.empty();
  int64_t threadsPerRow = isWarpPerRow ? warpThreads : 1,
          rowBlock = chooseRowsPerWarp(rows, spread), count = rows.getCount() / rowBlock;
  int64_t threadsPerBlock =
      std::min<int64_t>(mostThreadsPerBlock, llvm::alignTo(count * threadsPerRow, warpThreads));
  int64_t rowsPerBlock = threadsPerBlock / threadsPerRow;

  Block &entry = addFunction(b, rows, threadsPerBlock);
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointToStart(&entry);
  b.setInsertionPoint(gpu::ReturnOp::create(b));
  PackBackend n(b);
  auto toNumber = [&](Value index) {
    return n.wrap<U32>(b.convert<arith::IndexCastOp>(index, b.getI32Type()));
  };
  U32 thread = toNumber(gpu::ThreadIdOp::create(b, gpu::Dimension::x));
  U32 block = toNumber(gpu::BlockIdOp::create(b, gpu::Dimension::x));
  U32 rowInBlock = thread >> n.u32(llvm::Log2_64(threadsPerRow));
  U32 row = block * n.u32(rowsPerBlock) + rowInBlock;

  Value control = entry.getArgument(0);
  Value base = LLVM::LoadOp::create(
      b, b.getI32Type(),
      b.address(control, b.getI8Type(), b.integer(offsetof(Control, baseGeneration))));
  U32 generation = n.wrap<U32>(base) + n.wrap<U32>(Value(entry.getArgument(1)));
  // Another block may lower it meanwhile, but never below this generation.
  Value halt = LLVM::LoadOp::create(b, b.getI64Type(), control, 8, /*isVolatile=*/true);
  auto isRunning = generation <= n.narrow(n.wrap<U64>(halt) >> n.u64(32));

  b.ifThen((isRunning && row < n.u32(count)).pack[0], [&] {
    KernelInputs inputs{.control = control, .generation = generation.pack[0]};
    llvm::append_range(inputs.buffers, entry.getArguments().drop_front(2));
    WarpLanes lanes(b, isWarpPerRow ? (thread & n.u32(warpThreads - 1)).pack[0] : Value(),
                    rowInBlock.pack[0], rowsPerBlock);
    KernelEmitter(b, lanes, rows, spread, inputs)
        .emitRowBlock((row * n.u32(rowBlock)).pack[0], rowBlock);
  });
  return {static_cast<uint32_t>(llvm::divideCeil(count, rowsPerBlock)),
          static_cast<uint32_t>(threadsPerBlock)};
}

Expected<CudaCode> generateCudaCode(kernel::ProgramOp program) {
  OwningOpRef<ModuleOp> module = createModule(*program.getContext());
  program.getContext()->loadDialect<gpu::GPUDialect>();
  PackBuilder b(program.getContext());
  b.setInsertionPointToEnd(module->getBody());
  b.setInsertionPointToEnd(gpu::GPUModuleOp::create(b, "kernels").getBody());
  CudaCode code;
  program.walk(
      [&](kernel::RowsOp rows) { code.entries[rows.getName().str()] = emitFunction(b, rows); });

  // 6.3 is the first version of PTX that knows sm_75, so every driver for such a GPU takes it.
  Machine machine{.triple = "nvptx64-nvidia-cuda",
                  .cpu = "sm_75",
                  .features = "+ptx63",
                  .isHasty = isUnfused(program)};
  Expected<std::string> ptx = compileModule(*module, machine, Output::Assembly);
  EVOC_TRY(ptx);
  code.ptx = std::move(*ptx);
  return code;
}

} // namespace evoc::codegen
