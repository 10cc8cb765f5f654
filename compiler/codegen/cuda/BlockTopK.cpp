// A key is a score's place in the wanted order, above its index. No two are equal, so the number of
// smaller keys is a key's position. Each warp sorts its own keys by counting, and each thread then
// searches every warp's run for its key. A score of 64 bits leaves no room for its index, so there
// a key also counts the equal ones before it.
#include "compiler/codegen/cuda/BlockTopK.h"

#include "compiler/codegen/Bindings.h"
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
  SharedKeys(PackBuilder &b, const std::string &name, int64_t count)
      : b(b), first(LLVM::AddressOfOp::create(
                  b, addSharedArray(b, name, count * static_cast<int64_t>(sizeof(uint64_t))))) {}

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
    Value within = b.address(pointer, element, (loaded - n.u32(first)).pack[0]);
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
static U32 searchRun(PackBuilder &b, const SharedKeys &runs, int64_t start,
                     function_ref<PackBackend::Mask(const U64 &)> goesBefore) {
  PackBackend n(b);
  U32 below = n.u32(0);
  // Halving reaches 31, and the last probe 32.
  for (uint32_t step : {16, 8, 4, 2, 1, 1})
    below = n.select(goesBefore(runs[below + n.u32(start + step - 1)]), below + n.u32(step), below);
  return below;
}

void emitBlockTopK(PackBuilder &b, kernel::LibraryOp step, Value thread, ValueRange pointers) {
  const TopKKernel topk = *asTopK(libraryKernelOf(step));
  PackBackend n(b);
  const int64_t count = topk.scores, padded = llvm::alignTo(count, warpThreads);
  const U32 index = n.wrap<U32>(thread), runStart = index & n.u32(~(warpThreads - 1));
  const Value hasKey = (index < n.u32(padded)).pack[0];
  const U64 key = loadKey(b, step, index, pointers.drop_back());

  const bool mayTie = hasWideScores(step);
  auto goesBefore = [&](const U64 &other, const U32 &from, const U32 &own) {
    return mayTie ? other < key || (other == key && from < own) : other < key;
  };

  const SharedKeys keys(b, step.getName().str() + "_keys", padded);
  b.ifThen(hasKey, [&] { keys.set(index, key); });
  gpu::BarrierOp::create(b);
  auto countInRun = [&] {
    U32 below = n.u32(0);
    for (int64_t other = 0; other < std::min(count, warpThreads); ++other) {
      const U32 from = runStart + n.u32(other);
      below = n.select(goesBefore(keys[from], from, index), below + n.u32(1), below);
    }
    return below.pack;
  };
  const U32 placeInRun = n.wrap<U32>(b.ifElse(hasKey, countInRun, b.integer(0)));

  std::optional<SharedKeys> runs;
  if (count > warpThreads) {
    runs.emplace(b, step.getName().str() + "_runs", padded);
    b.ifThen(hasKey, [&] { runs->set(runStart + placeInRun, key); });
    gpu::BarrierOp::create(b);
  }
  b.ifThen((index < n.u32(count)).pack[0], [&] {
    U32 rank = runs ? n.u32(0) : placeInRun;
    for (int64_t start = 0; runs && start < padded; start += warpThreads) {
      const U32 found = searchRun(b, *runs, start, [&](const U64 &other) {
        return goesBefore(other, n.u32(start), runStart);
      });
      rank = rank + (mayTie ? n.select(runStart == n.u32(start), placeInRun, found) : found);
    }
    b.ifThen((rank < n.u32(topk.k)).pack[0], [&] {
      LLVM::StoreOp::create(b, thread, b.address(pointers.back(), b.getI32Type(), rank.pack[0]));
    });
  });
}

} // namespace evoc::codegen
