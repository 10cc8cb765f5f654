// The emitter's loads and stores.
#include "compiler/codegen/Functions.h"
#include "compiler/codegen/KernelEmitter.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::codegen {

/// As in memory.
static Type storedTypeOf(Value buffer) {
  Type element = machineTypeOf(elementTypeOf(buffer));
  return element.isInteger(1) ? IntegerType::get(element.getContext(), 8) : element;
}

void KernelEmitter::emitLocal(LocalOp local) {
  int64_t count = local.getType().getNumElements();
  Type element = machineTypeOf(elementTypeOf(local));
  if (local.isShared())
    row->packs[local] = lanes.allocate(storedTypeOf(local), count, {local, row - block.data()});
  else if (varies(local))
    row->locals[local] = PrivateLocal(b, lanes.partType(element), spread->step.parts(), count);
  else
    row->locals[local] = PrivateLocal(b, element, 1, count);
}

bool KernelEmitter::needsOrdering(Operation *op) {
  BufferUses own(op);
  return llvm::any_of(own.written, [&](Value buffer) {
    auto isHere = [&](Operation *user) { return rows->isAncestor(user); };
    return !block.front().locals.contains(buffer) &&
           (isLocal(buffer) || uses.read.contains(buffer) ||
            llvm::count_if(buffer.getUsers(), isHere) > 1);
  });
}

Value KernelEmitter::firstOf(Value value) {
  if (value == bodyOf(spread->loop).getArgument(0))
    return spread->step.first;
  if (!varies(value))
    return packOf(value)[0];
  auto op = value.getDefiningOp<ApplyOp>();
  Value first = firstOf(op.getInputs()[0]);
  if (op.getFn() == evo::Fn::Convert)
    return convert(b, first, first.getType(), op.getType())[0];
  return apply(b, op.getFn(), {first, firstOf(op.getInputs()[1])})[0];
}

Access KernelEmitter::describe(Value buffer, Value index, Value guard) {
  Access access{.buffer = packOf(buffer)[0],
                .element = storedTypeOf(buffer),
                .index = packOf(index),
                .guard = guard ? packOf(guard) : b.always(),
                .isReadOnly = !isLocal(buffer) && !changing.contains(buffer)};
  if (BufferOp whole = bufferOf(buffer))
    access.holdsStart = !whole.getRecycled() && !whole.getChunk();
  if (varies(index) || (guard && varies(guard)))
    access.step = &spread->step;
  access.stride = spread ? spread->strides.of(index).value_or(0) : 0;
  if (access.stride != 0) {
    access.first = firstOf(index);
    access.isAligned = spread->strides.isAlignedRun(index);
  }
  if (const int64_t length = spread ? spread->strides.interleavedLength(buffer) : 0)
    interleave(access, length);
  return access;
}

// The rows of a step pool their parts, and element k of each lane lies in the k-th stretch of that.
void KernelEmitter::interleave(Access &access, int64_t length) {
  auto asIndex = [&](const Pack &x) {
    return access.index.elementType().isInteger(32) ? x
                                                    : b.convert<arith::ExtSIOp>(x, b.getI64Type());
  };
  auto times = [&](const Pack &x, int64_t y) {
    return b.make<arith::MulIOp>(x, b.integerLike(x, y));
  };
  const Pack firstRow = asIndex(spread->step.first);
  auto placeOf = [&](const Pack &index, const Pack &ownRow) {
    const Pack within = b.make<arith::SubIOp>(index, times(ownRow, length));
    return b.make<arith::AddIOp>(b.make<arith::AddIOp>(times(firstRow, length - 1), ownRow),
                                 times(within, spread->count));
  };
  access.first = access.stride == length ? placeOf(access.first, firstRow)[0] : Value();
  access.stride = access.first ? 1 : 0;
  access.index = placeOf(access.index, asIndex(spread->step.index));
}

Pack KernelEmitter::emitLoad(LoadOp load) {
  if (isInRun(load)) {
    if (innermost->placeInGroup == 0)
      row->blocks[load] = lanes.loadRun(
          describe(load.getBuffer(), load.getIndex(), load.getGuard()), innermost->groupLength);
    return row->blocks[load][innermost->placeInGroup];
  }
  auto local = row->locals.find(load.getBuffer());
  if (local == row->locals.end()) {
    Pack value = lanes.load(describe(load.getBuffer(), load.getIndex(), load.getGuard()));
    return load.getType().isInteger(1) ? b.compare(arith::CmpIPredicate::ne, value, b.integer(0, 8))
                                       : value;
  }
  if (elementCount(shapeOf(load.getBuffer())) == 1)
    return local->second.load(b.integer(0), b.always());
  Pack mask = load.getGuard() ? packOf(load.getGuard()) : b.always();
  if (varies(load.getIndex()))
    mask = b.select(spread->step.active, mask, b.zero(b.getI1Type()));
  return local->second.load(packOf(load.getIndex()), mask);
}

void KernelEmitter::emitStore(StoreOp store) {
  Pack value = packOf(store.getValue());
  Value buffer = store.getBuffer();
  if (isInRun(store)) {
    Lanes::Run &run = row->blocks[store];
    if (run.empty())
      row->runStarts[store] = describe(buffer, store.getIndex(), {});
    run.push_back(value);
    if (std::ssize(run) == innermost->groupLength)
      lanes.storeRun(row->runStarts[store], std::exchange(run, {}));
    return;
  }
  auto local = row->locals.find(buffer);
  if (local == row->locals.end()) {
    if (value.elementType().isInteger(1))
      value = b.convert<arith::ExtUIOp>(value, b.getI8Type());
    return lanes.store(describe(buffer, store.getIndex(), {}), value);
  }
  // A lane that is inactive wherever the local exists may hold anything.
  bool isMasked = varies(store.getIndex());
  for (Operation *outer = store->getParentOp(); outer != buffer.getDefiningOp()->getParentOp();
       outer = outer->getParentOp())
    isMasked |= isa<WhileOp>(outer) && varies(outer->getOperand(0));
  local->second.store(value, packOf(store.getIndex()), isMasked ? spread->step.active : b.always());
}

void KernelEmitter::emitPrefetch(PrefetchOp prefetch) {
  constexpr int64_t lineBytes = 64, mostBytes = 1024;
  if (varies(prefetch.getIndex()))
    return;
  Value buffer = prefetch.getBuffer();
  Value first = b.address(packOf(buffer)[0], storedTypeOf(buffer), packOf(prefetch.getIndex())[0]);
  // The processor follows a longer row by itself.
  const int64_t bytes =
      std::min(prefetch.getCount() * elementBytes(elementTypeOf(buffer)), mostBytes);
  for (int64_t offset = 0; offset < bytes + lineBytes - 1; offset += lineBytes)
    LLVM::Prefetch::create(b,
                           b.address(first, b.getI8Type(), b.integer(std::min(offset, bytes - 1))),
                           /*rw=*/0, /*hint=*/3, /*cache=*/1);
}

} // namespace evoc::codegen
