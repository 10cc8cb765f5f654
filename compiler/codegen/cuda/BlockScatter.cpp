// Each warp owns every so many of the cells. It looks at 32 updates at a time, and makes its own in
// order, with a thread for each column.
#include "compiler/codegen/Functions.h"
#include "compiler/codegen/PackBackend.h"
#include "compiler/codegen/cuda/BlockLibrary.h"

using namespace mlir;
using evoc::kernel::warpThreads;

namespace evoc::codegen {

static Value updatedElement(PackBuilder &b, int64_t update, Value old, Value given) {
  using evo::Fn;
  if (update == ScatterKernel::Add)
    return apply(b, Fn::Add, {old, given})[0];
  Pack takes = apply(b, Fn::Less, {given, old});
  if (isFloat(old.getType()))
    takes = b.make<arith::OrIOp>(takes, b.compare(arith::CmpFPredicate::UNO, old, old));
  return b.select(takes, given, old)[0];
}

void emitBlockScatter(PackBuilder &b, const ScatterKernel &kernel, const BlockThread &thread,
                      ValueRange pointers) {
  using U32 = PackBackend::U32;
  PackBackend n(b);
  Type element =
      std::array<Type, 6>{b.getF32Type(), b.getF64Type(), b.getI32Type(),
                          b.getI64Type(), b.getI8Type(),  b.getI16Type()}[kernel.element];
  auto load = [&](Value buffer, Type type, const U32 &index) -> Value {
    return LLVM::LoadOp::create(b, type, b.address(buffer, type, index.pack[0]));
  };
  auto collective = [&](const char *name, ValueRange operands) {
    return n.wrap<U32>(
        LLVM::CallIntrinsicOp::create(b, b.getI32Type(), b.getStringAttr(name), operands)
            .getResult(0));
  };
  const U32 lane = n.wrap<U32>(thread.number) & n.u32(warpThreads - 1),
            warp = n.wrap<U32>(thread.number) >> n.u32(llvm::Log2_64(warpThreads));
  auto updateRow = [&](const U32 &update, const U32 &cell) {
    b.loop(b.integer(0), b.integer(llvm::divideCeil(kernel.width, warpThreads)), [&](Value step) {
      const U32 column = n.wrap<U32>(step) * n.u32(warpThreads) + lane,
                place = cell * n.u32(kernel.width) + column;
      b.ifThen((column < n.u32(kernel.width)).pack[0], [&] {
        Value value = load(pointers.front(), element, update * n.u32(kernel.width) + column);
        if (kernel.update != ScatterKernel::Set)
          value = updatedElement(b, kernel.update, load(pointers.back(), element, place), value);
        LLVM::StoreOp::create(b, value, b.address(pointers.back(), element, place.pack[0]));
      });
    });
  };

  Value left = b.allocate(b.getI32Type(), 1), allLanes = b.integer(-1);
  b.loop(b.integer(0), b.integer(llvm::divideCeil(kernel.updates, warpThreads)), [&](Value step) {
    const U32 first = n.wrap<U32>(step) * n.u32(warpThreads);
    auto isOwn = first + lane < n.u32(kernel.updates);
    const U32 update = n.select(isOwn, first + lane, first);
    U32 cell = n.u32(0);
    for (size_t axis = 0; axis < kernel.indexCount(); ++axis)
      cell = cell * n.u32(axis == 0 ? 0 : kernel.laterExtents[axis - 1]) +
             n.wrap<U32>(load(pointers[1 + axis], b.getI32Type(), update));
    isOwn = isOwn && cell < n.u32(kernel.cells) &&
            (cell & n.u32(thread.blockThreads / warpThreads - 1)) == warp;
    if (pointers.size() > kernel.indexCount() + 2) {
      Value mask = load(pointers[1 + kernel.indexCount()], b.getI8Type(), update);
      isOwn.pack = b.both(isOwn.pack, b.compare(arith::CmpIPredicate::ne, mask, b.integer(0, 8)));
    }
    const U32 own = collective("llvm.nvvm.vote.ballot.sync", {allLanes, isOwn.pack[0]});
    LLVM::StoreOp::create(b, own.pack[0], left);
    b.loop(b.integer(0), b.intrinsic("llvm.ctpop", own.pack)[0], [&](Value) {
      const U32 bits = n.wrap<U32>(load(left, b.getI32Type(), n.u32(0))), below = bits - n.u32(1);
      const U32 lowest = n.wrap<U32>(b.intrinsic("llvm.ctpop", ((bits ^ below) >> n.u32(1)).pack));
      LLVM::StoreOp::create(b, (bits & below).pack[0], left);
      updateRow(first + lowest,
                collective("llvm.nvvm.shfl.sync.idx.i32",
                           {allLanes, cell.pack[0], lowest.pack[0], b.integer(warpThreads - 1)}));
    });
  });
}

} // namespace evoc::codegen
