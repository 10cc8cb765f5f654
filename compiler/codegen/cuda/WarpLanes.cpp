#include "compiler/codegen/cuda/WarpLanes.h"

#include <mlir/Dialect/GPU/IR/GPUDialect.h>

using namespace mlir;
using Compare = mlir::arith::CmpIPredicate;

namespace evoc::codegen {

WarpLanes::WarpLanes(PackBuilder &b, kernel::BlockShapeAttr shape, Value thread,
                     SharedMemory &memory, bool areInStep)
    : b(b), shape(shape), memory(memory),
      memberCount(areInStep ? warpThreads : std::min(count(), warpThreads)),
      rowInBlock(b.make<arith::ShRUIOp>(thread, b.integer(llvm::Log2_64(count())))[0]),
      members(b.integer(-1)) {
  if (count() > 1)
    lane = b.both(thread, b.integer(count() - 1))[0];
  // A mask that is no constant costs several instructions at each use.
  if (memberCount < warpThreads)
    members = b.make<arith::ShLIOp>(b.integer((1 << count()) - 1),
                                    b.both(thread, b.integer(warpThreads - count())))[0];
}

Step WarpLanes::beginStep(Value start, int64_t count, int64_t perLane) {
  Value own = b.make<arith::MulIOp>(lane, b.integer(perLane))[0];
  Step step{.first = b.make<arith::AddIOp>(start, own)[0]};
  // Parts that end at the same thread share a mask, which lets them share an access.
  llvm::SmallDenseMap<int64_t, Value> masks{{shape.getThreadsPerRow(), b.always()}};
  for (int64_t part = 0; part < perLane; ++part) {
    step.index.parts.push_back(b.make<arith::AddIOp>(step.first, b.integer(part))[0]);
    int64_t threads = (count - part + perLane - 1) / perLane;
    Value &mask = masks[threads];
    mask = mask ? mask : b.compare(Compare::ult, lane, b.integer(threads))[0];
    step.active.parts.push_back(mask);
  }
  return step;
}

Value WarpLanes::allocate(Type element, int64_t count, Owner owner) {
  int64_t bytes = llvm::alignTo(count * element.getIntOrFloatBitWidth() / 8, 16);
  Value &array = sharedArrays[owner];
  if (!array)
    array = memory.take(shape.getRowsPerBlock() * bytes);
  return b.address(array, b.getI8Type(), b.make<arith::MulIOp>(rowInBlock, b.integer(bytes))[0]);
}

static bool isOneAccess(const Access &access, const Pack &mask) {
  return access.isAligned && access.step->parts() == partsPerThread && llvm::all_equal(mask.parts);
}

/// Every buffer starts at a multiple of 16 bytes.
static unsigned alignmentOfFour(const Access &access) {
  return std::min(16U, static_cast<unsigned>(partsPerThread) * access.elementBytes());
}

Pack WarpLanes::load(const Access &access) {
  auto loadIf = [&](Value mask, Type type, Value index, unsigned alignment) {
    auto load = [&] {
      return Pack(LLVM::LoadOp::create(b, type, b.address(access.buffer, access.element, index),
                                       alignment, /*isVolatile=*/false, /*isNonTemporal=*/false,
                                       access.isReadOnly));
    };
    return b.ifElse(mask, load, b.zero(type))[0];
  };
  Pack mask = access.step ? b.both(access.step->active, access.guard) : access.guard;
  if (!isOneAccess(access, mask))
    return b.map({mask, access.index}, [&](ValueRange in) {
      return loadIf(in[0], access.element, in[1], access.elementBytes());
    });

  Value four = loadIf(mask[0], VectorType::get(partsPerThread, access.element), access.first,
                      alignmentOfFour(access));
  Pack result;
  for (int64_t part = 0; part < partsPerThread; ++part)
    result.parts.push_back(LLVM::ExtractElementOp::create(b, four, b.integer(part)));
  return result;
}

void WarpLanes::store(const Access &access, const Pack &value) {
  auto storeIf = [&](Value mask, Value stored, Value index, unsigned alignment) {
    b.ifThen(mask, [&] {
      LLVM::StoreOp::create(b, stored, b.address(access.buffer, access.element, index), alignment);
    });
  };
  if (!access.step) {
    Value isFirst = lane ? b.compare(Compare::eq, lane, b.integer(0))[0] : b.always();
    return storeIf(isFirst, value[0], access.index[0], access.elementBytes());
  }
  const Pack &mask = access.step->active;
  if (!isOneAccess(access, mask)) {
    for (size_t part = 0; part < access.step->parts(); ++part)
      storeIf(mask[part], value[part], access.index[part], access.elementBytes());
    return;
  }
  Value four = b.zero(VectorType::get(partsPerThread, access.element));
  for (int64_t part = 0; part < partsPerThread; ++part)
    four = LLVM::InsertElementOp::create(b, four, value[part], b.integer(part));
  storeIf(mask[0], four, access.first, alignmentOfFour(access));
}

Pack WarpLanes::drawRun(evo::Distribution distribution, Type type, const Stream &stream,
                        Value firstColumn, const Step & /*step*/) {
  Pack result, block = b.make<arith::ShRUIOp>(firstColumn, b.integer(type.isF32() ? 2 : 1));
  for (; std::ssize(result.parts) < partsPerThread;
       block = b.make<arith::AddIOp>(block, b.integer(1)))
    for (const Pack &value : blockValues(b, distribution, type, stream, block))
      result.parts.push_back(value[0]);
  return result;
}

Value WarpLanes::agree(Value value) {
  if (!lane)
    return value;
  if (warpsPerRow() > 1)
    return takeFromWarp(value, b.integer(0));
  return shuffle("idx", value, 0);
}

// The last operand splits the warp into segments of members, within which lanes are numbered.
Value WarpLanes::shuffle(StringRef mode, Value value, int64_t operand) {
  const int64_t segments = (warpThreads - memberCount) << 8 | (warpThreads - 1);
  const StringAttr name =
      b.getStringAttr("llvm.nvvm.shfl.sync." + mode + (value.getType().isF32() ? ".f32" : ".i32"));
  return LLVM::CallIntrinsicOp::create(
             b, value.getType(), name,
             ValueRange{members, value, b.integer(operand), b.integer(segments)})
      .getResult(0);
}

Value WarpLanes::exchange(Value value, int64_t laneBit) {
  if (value.getType().getIntOrFloatBitWidth() == 64) {
    Value halves = LLVM::BitcastOp::create(b, VectorType::get(2, b.getI32Type()), value);
    for (int half : {0, 1}) {
      Value word = exchange(LLVM::ExtractElementOp::create(b, halves, b.integer(half)), laneBit);
      halves = LLVM::InsertElementOp::create(b, halves, word, b.integer(half));
    }
    return LLVM::BitcastOp::create(b, value.getType(), halves);
  }
  return shuffle("bfly", value, laneBit);
}

Value WarpLanes::takeFromWarp(Value value, Value warp) {
  Value slots = allocate(b.getI64Type(), warpsPerRow(), {});
  synchronize();
  b.ifThen(b.compare(Compare::eq, b.both(lane, b.integer(warpThreads - 1)), b.integer(0))[0], [&] {
    Value own = b.make<arith::ShRUIOp>(lane, b.integer(llvm::Log2_64(warpThreads)))[0];
    LLVM::StoreOp::create(b, value, b.address(slots, value.getType(), own));
  });
  synchronize();
  return LLVM::LoadOp::create(b, value.getType(), b.address(slots, value.getType(), warp));
}

// For a warp, eight shuffles instead of twenty. In the first two rounds a thread keeps half of its
// parts and hands the rest to its partner, so that each quarter of the threads ends up with one
// part. Joining is commutative, so it does not matter on which side a thread stands.
Pack WarpLanes::fold(Pack values, Join join) {
  const int64_t threads = std::min(count(), warpThreads);
  for (int64_t laneBit : {threads / 2, threads / 4}) {
    Pack keepsHigh = b.compare(Compare::ne, b.both(lane, b.integer(laneBit)), b.integer(0));
    size_t half = values.parts.size() / 2;
    for (size_t part = 0; part < half; ++part) {
      Value low = values.parts[part], high = values.parts[part + half];
      Pack kept = b.select(keepsHigh, high, low), given = b.select(keepsHigh, low, high);
      values.parts[part] = join(kept, exchange(given[0], laneBit))[0];
    }
    values.parts.truncate(half);
  }
  for (int64_t laneBit = threads / 8; laneBit > 0; laneBit /= 2)
    values = join(values, exchange(values[0], laneBit));
  for (int64_t laneBit : {threads / 2, threads / 4})
    values = join(values, exchange(values[0], laneBit));
  if (warpsPerRow() > 1)
    values = takeFromWarp(values[0], b.both(lane, b.integer(warpsPerRow() - 1))[0]);
  for (int64_t laneBit = 1; laneBit < warpsPerRow(); laneBit *= 2)
    values = join(values, exchange(values[0], laneBit));
  return values;
}

void WarpLanes::synchronize() {
  if (warpsPerRow() > 1)
    gpu::BarrierOp::create(b);
  else if (lane)
    LLVM::CallIntrinsicOp::create(b, b.getStringAttr("llvm.nvvm.bar.warp.sync"), members);
}

Lanes::Team WarpLanes::team() {
  if (!staging)
    staging = memory.take(kernel::stagingBytes);
  return {shape.getRowsPerBlock(), rowInBlock, staging};
}

void WarpLanes::synchronizeTeam() { gpu::BarrierOp::create(b); }

} // namespace evoc::codegen
