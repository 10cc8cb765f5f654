// A key is a score's place in the wanted order, above its index. No two are equal, so the number of
// smaller keys is a key's position. Each warp sorts its own keys by counting, 32 at a time, and
// each thread then searches every run for its keys. A score of 64 bits leaves no room for its
// index, so there a key also counts the equal ones before it.
#include "compiler/codegen/cuda/BlockLibrary.h"

#include "compiler/codegen/PackBackend.h"
#include "compiler/codegen/cuda/WarpLanes.h"
#include "runtime/support/ScoreOrder.h"

#include <mlir/Dialect/GPU/IR/GPUDialect.h>

using namespace mlir;

namespace evoc::codegen {
namespace {

using U32 = PackBackend::U32;
using U64 = PackBackend::U64;

/// Keys in shared memory.
class SharedKeys {
public:
  SharedKeys(PackBuilder &b, SharedMemory &memory, int64_t count)
      : b(b), first(memory.take(count * static_cast<int64_t>(sizeof(uint64_t)))) {}

  U64 operator[](const U32 &index) const {
    return {&b, Value(LLVM::LoadOp::create(b, b.getI64Type(), addressOf(index)))};
  }
  void set(const U32 &index, const U64 &key) const {
    LLVM::StoreOp::create(b, key.pack[0], addressOf(index));
  }

private:
  Value addressOf(const U32 &index) const {
    return b.address(first, b.getI64Type(), index.pack[0]);
  }

  PackBuilder &b;
  Value first;
};

} // namespace

static bool hasWideScores(kernel::LibraryOp step) {
  return elementTypeOf(step.getInputs()[0]).isInteger(64);
}

/// Past the last score, a key that goes after all of theirs.
static U64 loadKey(PackBuilder &b, kernel::LibraryOp step, const U32 &index, ValueRange segments) {
  const TopKKernel topk = *asTopK(libraryKernelOf(step));
  PackBackend n(b);
  Type element = elementTypeOf(step.getInputs()[0]);
  const auto isScore = index < n.u32(topk.scores);
  const U32 loaded = n.select(isScore, index, n.u32(0));
  Value address;
  int64_t first = 0;
  for (auto [segment, pointer] : llvm::zip_equal(step.getInputs(), segments)) {
    // A track and the arena may lie in different kinds of memory.
    Value start = pointer;
    if (!llvm::all_equal(segments.getTypes()))
      start = b.createOrFold<LLVM::AddrSpaceCastOp>(b.getType<LLVM::LLVMPointerType>(), start);
    Value within = b.address(start, element, (loaded - n.u32(first)).pack[0]);
    address = address ? b.select((loaded >= n.u32(first)).pack, within, address)[0] : within;
    first += elementCount(shapeOf(segment));
  }

  if (hasWideScores(step)) {
    const U64 score = n.wrap<U64>(Value(LLVM::LoadOp::create(b, element, address)));
    return n.select(isScore, score ^ n.u64(uint64_t{1} << 63), n.u64(UINT64_MAX));
  }
  const U32 bits = n.wrap<U32>(Value(LLVM::LoadOp::create(b, b.getI32Type(), address)));
  const U32 own = placeOfScore(n, bits, element.isF32(), topk.largest);
  const U32 place = n.select(isScore, own, n.u32(lastPlace));
  return n.widen(place) << n.u64(32) | n.widen(index);
}

/// How many keys of the sorted run at `start` go before the thread's own.
static U32 searchRun(PackBuilder &b, const SharedKeys &runs, const U32 &start,
                     function_ref<PackBackend::Mask(const U64 &)> goesBefore) {
  PackBackend n(b);
  U32 below = n.u32(0);
  // Halving reaches 31, and the last probe 32.
  for (uint32_t step : {16, 8, 4, 2, 1, 1})
    below = n.select(goesBefore(runs[below + start + n.u32(step - 1)]), below + n.u32(step), below);
  return below;
}

void emitBlockTopK(PackBuilder &b, kernel::LibraryOp step, const BlockThread &thread,
                   ValueRange pointers) {
  constexpr int64_t mostUnrolledRuns = 8;
  const TopKKernel topk = *asTopK(libraryKernelOf(step));
  PackBackend n(b);
  const int64_t count = topk.scores, runCount = llvm::divideCeil(count, warpThreads),
                padded = runCount * warpThreads;
  auto forEachIndex = [&](int64_t end, function_ref<void(const U32 &)> body) {
    for (int64_t first = 0; first < end; first += thread.blockThreads) {
      const U32 index = n.wrap<U32>(thread.number) + n.u32(first);
      b.ifThen((index < n.u32(end)).pack[0], [&] { body(index); });
    }
  };
  auto runOf = [&](const U32 &index) { return index & n.u32(~(warpThreads - 1)); };
  const bool mayTie = hasWideScores(step);
  auto goesBefore = [&](const U64 &other, const U32 &from, const U64 &key, const U32 &own) {
    return mayTie ? other < key || (other == key && from < own) : other < key;
  };
  auto place = [&](const U32 &index, const U32 &rank) {
    b.ifThen((rank < n.u32(topk.k)).pack[0], [&] {
      LLVM::StoreOp::create(b, index.pack[0],
                            b.address(pointers.back(), b.getI32Type(), rank.pack[0]));
    });
  };

  const SharedKeys keys(b, thread.memory, padded);
  forEachIndex(padded, [&](const U32 &index) {
    keys.set(index, loadKey(b, step, index, pointers.drop_back()));
  });
  gpu::BarrierOp::create(b);
  auto placeInRun = [&](const U32 &index) {
    const U64 key = keys[index];
    U32 below = n.u32(0);
    for (int64_t other = 0; other < std::min(count, warpThreads); ++other) {
      const U32 from = runOf(index) + n.u32(other);
      below = n.select(goesBefore(keys[from], from, key, index), below + n.u32(1), below);
    }
    return below;
  };
  if (runCount == 1)
    return forEachIndex(count, [&](const U32 &index) { place(index, placeInRun(index)); });

  // A rank for each of the thread's keys, which begins as its place in its run.
  const SharedKeys runs(b, thread.memory, padded);
  Value ranks = b.allocate(b.getI32Type(), llvm::divideCeil(padded, thread.blockThreads));
  int64_t turn = 0;
  forEachIndex(padded, [&](const U32 &index) {
    const U32 rank = placeInRun(index);
    runs.set(runOf(index) + rank, keys[index]);
    LLVM::StoreOp::create(b, rank.pack[0], b.address(ranks, b.getI32Type(), b.integer(turn++)));
  });
  gpu::BarrierOp::create(b);
  turn = 0;
  forEachIndex(count, [&](const U32 &index) {
    Value own = b.address(ranks, b.getI32Type(), b.integer(turn++));
    auto rank = [&] { return n.wrap<U32>(Value(LLVM::LoadOp::create(b, b.getI32Type(), own))); };
    const U64 key = keys[index];
    auto addRun = [&](Value run) {
      const U32 start = n.wrap<U32>(run) * n.u32(warpThreads);
      const U32 found = searchRun(b, runs, start, [&](const U64 &other) {
        return goesBefore(other, start, key, runOf(index));
      });
      LLVM::StoreOp::create(b, (rank() + n.select(start == runOf(index), n.u32(0), found)).pack[0],
                            own);
    };
    if (runCount > mostUnrolledRuns)
      b.loop(b.integer(0), b.integer(runCount), addRun);
    else
      for (int64_t run = 0; run < runCount; ++run)
        addRun(b.integer(run));
    place(index, rank());
  });
}

} // namespace evoc::codegen
