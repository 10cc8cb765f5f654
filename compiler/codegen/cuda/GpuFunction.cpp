#include "compiler/codegen/cuda/GpuFunction.h"

#include "compiler/codegen/cuda/BlockLibrary.h"

#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>

using namespace mlir;

namespace evoc::codegen {

SmallVector<Value> argumentsOf(Operation *step) {
  if (auto rows = dyn_cast<kernel::RowsOp>(step))
    return rows.getBuffers();
  return step->getOperands().drop_back();
}

/// Whether the rows that share a warp are all there, and take the same branches.
static bool areRowsInStep(kernel::RowsOp rows, kernel::BlockShapeAttr shape) {
  const int64_t inWarp = warpThreads / shape.getThreadsPerRow();
  if (inWarp <= 1 || rows.takesRange() || shape.getRowsPerBlock() % inWarp != 0 ||
      rows.getCount() / rows.getStep() % inWarp != 0)
    return false;
  Strides acrossRows(rows);
  return !evo::holds(rows, [&](Operation *op) {
    return isa<kernel::WhileOp>(op) && acrossRows.of(op->getOperand(0)) != 0;
  });
}

GpuFunction::GpuFunction(PackBuilder &b, const std::string &name, int64_t threadsPerBlock,
                         size_t pointerCount, size_t intCount)
    : sharedMemory(b, name), b(b), restore(b), threadsPerBlock(threadsPerBlock) {
  constexpr unsigned globalMemory = 1;
  Type pointer = LLVM::LLVMPointerType::get(b.getContext(), globalMemory);
  SmallVector<Type> types{pointer, b.getI32Type()};
  types.append(pointerCount, pointer);
  types.append(intCount, b.getI32Type());
  auto function = gpu::GPUFuncOp::create(b, name, b.getFunctionType(types, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  function.setKnownBlockSize(ArrayRef<int32_t>{static_cast<int32_t>(threadsPerBlock), 1, 1});
  Block &entry = function.getBody().front();
  arguments = entry.getArguments();
  pointerArguments = arguments.slice(2, pointerCount);
  inputs.control = arguments[0];
  b.setInsertionPointToStart(&entry);
  b.setInsertionPoint(gpu::ReturnOp::create(b));

  PackBackend n(b);
  auto toNumber = [&](Value index) {
    return n.wrap<U32>(b.convert<arith::IndexCastOp>(index, b.getI32Type()));
  };
  threadNumber = toNumber(gpu::ThreadIdOp::create(b, gpu::Dimension::x));
  blockNumber = toNumber(gpu::BlockIdOp::create(b, gpu::Dimension::x));
  Value base =
      LLVM::LoadOp::create(b, b.getI32Type(), controlField(offsetof(Control, baseGeneration)));
  inputs.generation = (n.wrap<U32>(base) + generationOffset()).pack[0];
}

Value GpuFunction::controlField(size_t offsetBytes) {
  return b.address(inputs.control, b.getI8Type(), b.integer(static_cast<int64_t>(offsetBytes)));
}

Value GpuFunction::find(const Binding &binding, Value arena, Value trackSlot) {
  PackBackend n(b);
  const auto [even, odd] = binding.offsetBytes;
  const auto isEven = (n.wrap<U32>(inputs.generation) & n.u32(1)) == n.u32(0);
  PackBackend::U64 offset = n.select(isEven, n.u64(even), n.u64(odd));
  if (binding.rowBytes > 0)
    offset = offset - n.widen(intArgument(0)) * n.u64(binding.rowBytes);
  return b.address(binding.space == Binding::Space::Arena ? arena : trackSlot, b.getI8Type(),
                   offset.pack[0]);
}

void GpuFunction::forgetThread() {
  PackBackend n(b);
  Value read = LLVM::InlineAsmOp::create(
                   b, b.getI32Type(), ValueRange(), "mov.u32 $0, %tid.x;", "=r",
                   /*has_side_effects=*/true, /*is_align_stack=*/false,
                   LLVM::tailcallkind::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr())
                   .getResult(0);
  // The mask tells LLVM the range again.
  threadNumber = n.wrap<U32>(read) & n.u32(llvm::PowerOf2Ceil(threadsPerBlock) - 1);
}

void GpuFunction::preferRegistersToOccupancy() {
  b.currentFunction()->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(), b.getI32IntegerAttr(1));
}

PackBackend::Mask GpuFunction::isBeforeHalt() {
  PackBackend n(b);
  Value halt = LLVM::LoadOp::create(b, b.getI64Type(), controlField(offsetof(Control, halt)), 8,
                                    /*isVolatile=*/true);
  return n.wrap<U32>(inputs.generation) <= n.narrow(n.wrap<PackBackend::U64>(halt) >> n.u64(32));
}

void GpuFunction::emitRows(kernel::RowsOp rows, kernel::BlockShapeAttr shape, ValueRange pointers,
                           const U32 &first, const U32 &end, const PackBackend::Mask &isWanted) {
  PackBackend n(b);
  const U32 rowInBlock = threadNumber >> n.u32(llvm::Log2_64(shape.getThreadsPerRow()));
  const U32 row = first + rowInBlock;
  PackBackend::Mask hasWork = row < end && isWanted;
  if (shape.getThreads() < threadsPerBlock)
    hasWork = hasWork && rowInBlock < n.u32(shape.getRowsPerBlock());

  b.ifThen(hasWork.pack[0], [&] {
    KernelInputs own = inputs;
    for (auto [buffer, pointer] : llvm::zip_equal(rows.getBuffers(), pointers))
      own.buffers[buffer] = pointer;
    WarpLanes lanes(b, shape, threadNumber.pack[0], sharedMemory, areRowsInStep(rows, shape));
    KernelEmitter(b, lanes, rows, own)
        .emitRowBlock((row * n.u32(rows.getStep())).pack[0], rows.getStep());
  });
}

void GpuFunction::emitStep(Operation *step, kernel::BlockShapeAttr shape, ValueRange pointers) {
  b.setLoc(step->getLoc());
  auto rows = dyn_cast<kernel::RowsOp>(step);
  if (!rows)
    return emitBlockLibrary(b, cast<kernel::LibraryOp>(step),
                            {threadNumber.pack[0], threadsPerBlock, sharedMemory}, pointers);
  PackBackend n(b);
  const int64_t rowsPerBlock = shape.getRowsPerBlock(), count = rows.getCount() / rows.getStep();
  auto emitPass = [&](Value number) {
    emitRows(rows, shape, pointers, n.wrap<U32>(number) * n.u32(rowsPerBlock), n.u32(count),
             n.wrap<PackBackend::Mask>(b.always()));
  };
  if (count <= rowsPerBlock)
    emitPass(b.integer(0));
  else
    b.loop(b.integer(0), b.integer(llvm::divideCeil(count, rowsPerBlock)), emitPass);
}

// One thread speaks for its block: the barriers order the others' accesses with its fences, and the
// fences round its atomic release and acquire them. The count wraps to 0 for the next launch.
Value GpuFunction::arrive(int64_t blocks) {
  PackBackend n(b);
  auto fence = [&] { LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acq_rel, "device"); };
  const U32 allOthers = n.u32(blocks - 1);
  Value shared = sharedMemory.take(sizeof(uint32_t));
  gpu::BarrierOp::create(b);
  b.ifThen((threadNumber == n.u32(0)).pack[0], [&] {
    fence();
    Value earlier = LLVM::AtomicRMWOp::create(b, LLVM::AtomicBinOp::uinc_wrap,
                                              controlField(offsetof(Control, arrivals)),
                                              allOthers.pack[0], LLVM::AtomicOrdering::monotonic);
    b.ifThen((n.wrap<U32>(earlier) == allOthers).pack[0], fence);
    LLVM::StoreOp::create(b, earlier, shared);
  });
  gpu::BarrierOp::create(b);
  return (n.wrap<U32>(Value(LLVM::LoadOp::create(b, b.getI32Type(), shared))) == allOthers).pack[0];
}

} // namespace evoc::codegen
