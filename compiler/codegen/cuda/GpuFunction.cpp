#include "compiler/codegen/cuda/GpuFunction.h"

#include "compiler/codegen/KernelEmitter.h"

#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>

using namespace mlir;

namespace evoc::codegen {

GpuFunction::GpuFunction(PackBuilder &b, const std::string &name, int64_t threadsPerBlock,
                         size_t bufferCount, bool hasRange, DenseSet<Value> changing)
    : b(b), restore(b), name(name), threadsPerBlock(threadsPerBlock),
      changing(std::move(changing)) {
  constexpr unsigned globalMemory = 1;
  Type pointer = LLVM::LLVMPointerType::get(b.getContext(), globalMemory);
  SmallVector<Type> types{pointer, b.getI32Type()};
  types.append(bufferCount, pointer);
  types.append(hasRange ? 2 : 0, b.getI32Type());
  auto function = gpu::GPUFuncOp::create(b, name, b.getFunctionType(types, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  function.setKnownBlockSize(ArrayRef<int32_t>{static_cast<int32_t>(threadsPerBlock), 1, 1});
  Block &entry = function.getBody().front();
  arguments = entry.getArguments();
  bufferPointers = arguments.slice(2, bufferCount);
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
  generation = n.wrap<U32>(base) + n.wrap<U32>(arguments[1]);
}

Value GpuFunction::controlField(size_t offsetBytes) {
  return b.address(arguments[0], b.getI8Type(), b.integer(static_cast<int64_t>(offsetBytes)));
}

std::pair<GpuFunction::U32, GpuFunction::U32> GpuFunction::range() const {
  return {{&b, arguments[arguments.size() - 2]}, {&b, arguments.back()}};
}

Value GpuFunction::findInBases(const Binding &binding) {
  PackBackend n(b);
  const auto [even, odd] = binding.offsetBytes;
  PackBackend::U64 offset = n.select((generation & n.u32(1)) == n.u32(0), n.u64(even), n.u64(odd));
  if (binding.rowBytes > 0)
    offset = offset - n.widen(range().first) * n.u64(binding.rowBytes);
  return b.address(bufferPointers[binding.space == Binding::Space::Arena ? 0 : 1], b.getI8Type(),
                   offset.pack[0]);
}

void GpuFunction::preferRegistersToOccupancy() {
  b.currentFunction()->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(), b.getI32IntegerAttr(1));
}

PackBackend::Mask GpuFunction::isBeforeHalt() {
  PackBackend n(b);
  Value halt = LLVM::LoadOp::create(b, b.getI64Type(), controlField(offsetof(Control, halt)), 8,
                                    /*isVolatile=*/true);
  return generation <= n.narrow(n.wrap<PackBackend::U64>(halt) >> n.u64(32));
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
    KernelInputs inputs{
        .control = arguments[0], .generation = generation.pack[0], .changing = changing};
    for (auto [buffer, pointer] : llvm::zip_equal(rows.getBuffers(), pointers))
      inputs.buffers[buffer] = pointer;
    Value lane = shape.getThreadsPerRow() > 1
                     ? (threadNumber & n.u32(shape.getThreadsPerRow() - 1)).pack[0]
                     : Value();
    WarpLanes lanes(b, shape, lane, rowInBlock.pack[0],
                    rows.getName() == name ? name : name + "_" + rows.getName().str());
    KernelEmitter(b, lanes, rows, inputs)
        .emitRowBlock((row * n.u32(rows.getStep())).pack[0], rows.getStep());
  });
}

// One thread speaks for its block: the barriers order the others' accesses with its fences, and the
// fences round its atomic release and acquire them. The count wraps to 0 for the next launch.
Value GpuFunction::arrive(int64_t blocks) {
  PackBackend n(b);
  auto fence = [&] { LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acq_rel, "device"); };
  const U32 allOthers = n.u32(blocks - 1);
  Value shared = LLVM::AddressOfOp::create(b, addSharedArray(b, name + "_arrival", 4));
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
