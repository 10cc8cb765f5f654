// Each thread notes who dominates its point, in a bit for each. The fronts are then peeled off in
// turn: a point is on the next one if none of its dominators is left.
#include "compiler/codegen/PackBackend.h"
#include "compiler/codegen/cuda/BlockLibrary.h"

#include <mlir/Dialect/GPU/IR/GPUDialect.h>

using namespace mlir;

namespace evoc::codegen {
namespace {

/// Words in any kind of memory.
struct FrontWords {
  using U32 = PackBackend::U32;
  PackBuilder &b;
  Value first;

  Value addressOf(const U32 &index) const {
    return b.address(first, b.getI32Type(), index.pack[0]);
  }
  U32 operator[](const U32 &index) const {
    return {&b, Value(LLVM::LoadOp::create(b, b.getI32Type(), addressOf(index)))};
  }
  void set(const U32 &index, const U32 &word) const {
    LLVM::StoreOp::create(b, word.pack[0], addressOf(index));
  }
};

/// A word for each 32 points. The keys are unsigned here, and lie point by point.
SmallVector<PackBackend::U32> findDominators(PackBuilder &b, const FrontsKernel &kernel,
                                             const FrontWords &keys, const PackBackend::U32 &own) {
  using U32 = PackBackend::U32;
  PackBackend n(b);
  auto keysOf = [&](const U32 &point) {
    return llvm::map_to_vector(llvm::seq(kernel.objectives), [&](int64_t objective) {
      return keys[point * n.u32(kernel.objectives) + n.u32(objective)];
    });
  };
  const auto ownKeys = keysOf(own);
  const FrontWords found{b, b.allocate(b.getI32Type(), 1)};
  SmallVector<U32> words;
  for (int64_t first = 0; first < kernel.points; first += 32) {
    found.set(n.u32(0), n.u32(0));
    b.loop(b.integer(0), b.integer(std::min<int64_t>(32, kernel.points - first)), [&](Value bit) {
      auto isNoWorse = n.wrap<PackBackend::Mask>(b.always()), isBetter = !isNoWorse;
      for (auto [theirs, mine] : llvm::zip(keysOf(n.u32(first) + n.wrap<U32>(bit)), ownKeys)) {
        isNoWorse = isNoWorse && theirs <= mine;
        isBetter = isBetter || theirs < mine;
      }
      found.set(n.u32(0), found[n.u32(0)] | n.select(isNoWorse && isBetter, n.u32(1), n.u32(0))
                                                << n.wrap<U32>(bit));
    });
    words.push_back(found[n.u32(0)]);
  }
  return words;
}

} // namespace

void emitBlockFronts(PackBuilder &b, const FrontsKernel &kernel, const BlockThread &thread,
                     ValueRange pointers) {
  using U32 = PackBackend::U32;
  PackBackend n(b);
  const int64_t wordCount = llvm::divideCeil(kernel.points, 32);
  const FrontWords given{b, pointers.front()}, result{b, pointers.back()};
  const FrontWords keys{b, thread.memory.take(4 * kernel.points * kernel.objectives)},
      left{b, thread.memory.take(4 * wordCount)};
  const U32 own = n.wrap<U32>(thread.number), zero = n.u32(0);
  const auto hasPoint = own < n.u32(kernel.points);
  b.ifThen(hasPoint.pack[0], [&] {
    for (int64_t objective = 0; objective < kernel.objectives; ++objective)
      keys.set(own * n.u32(kernel.objectives) + n.u32(objective),
               given[own + n.u32(objective * kernel.points)] ^ n.u32(1U << 31));
  });
  b.ifThen((own < n.u32(wordCount)).pack[0], [&] { left.set(own, n.u32(UINT32_MAX)); });
  gpu::BarrierOp::create(b);
  const auto dominators = findDominators(b, kernel, keys, n.select(hasPoint, own, zero));

  // Until its point is ranked, a thread's front counts the rounds.
  const FrontWords state{b, b.allocate(b.getI32Type(), 3)};
  const U32 front = n.u32(0), isRanked = n.u32(1), rankedPoints = n.u32(2);
  for (const U32 &field : {front, isRanked, rankedPoints})
    state.set(field, zero);
  b.repeat([&] {
    U32 waitsFor = zero;
    for (auto [number, word] : llvm::enumerate(dominators))
      waitsFor = waitsFor | (word & left[n.u32(number)]);
    const auto isFree = hasPoint && waitsFor == zero && state[isRanked] == zero;
    state.set(rankedPoints, state[rankedPoints] + n.wrap<U32>(countAtBarrier(b, isFree.pack[0])));
    b.ifThen(isFree.pack[0], [&] {
      state.set(isRanked, n.u32(1));
      LLVM::AtomicRMWOp::create(b, LLVM::AtomicBinOp::_xor, left.addressOf(own >> n.u32(5)),
                                (n.u32(1) << (own & n.u32(31))).pack[0],
                                LLVM::AtomicOrdering::monotonic);
    });
    state.set(front, state[front] + (state[isRanked] ^ n.u32(1)));
    gpu::BarrierOp::create(b);
    return (state[rankedPoints] < n.u32(kernel.enough)).pack[0];
  });
  b.ifThen(hasPoint.pack[0], [&] { result.set(own, state[front]); });
}

} // namespace evoc::codegen
