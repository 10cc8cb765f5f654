// Gives each buffer an offset in one arena: largest first, into the smallest gap that fits.
// Needs kernels in their final order. Guarantees that buffers live at once never overlap, which the
// program's verifier checks apart.
#include "compiler/transforms/Passes.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::transforms {

#define GEN_PASS_DEF_PLANARENAPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

struct Placement {
  Lifetime lifetime;
  int64_t beginBytes, endBytes;
};

} // namespace

/// `places` is in order of address.
static int64_t findGap(ArrayRef<Placement> places, Lifetime lifetime, int64_t bytes) {
  std::optional<std::pair<int64_t, int64_t>> best;
  int64_t freeFrom = 0;
  for (const Placement &place : places) {
    if (!place.lifetime.overlaps(lifetime))
      continue;
    int64_t gapBytes = place.beginBytes - freeFrom;
    if (gapBytes >= bytes && (!best || gapBytes < best->first))
      best = {gapBytes, freeFrom};
    freeFrom = std::max(freeFrom, place.endBytes);
  }
  return best ? best->second : freeFrom;
}

void planArena(ProgramOp program, bool reuse) {
  auto buffers = arenaLifetimes(program);
  llvm::stable_sort(buffers,
                    [](auto a, auto b) { return a.first.getBytes() > b.first.getBytes(); });
  std::vector<Placement> places;
  int64_t arenaBytes = 0;
  for (auto [buffer, lifetime] : buffers) {
    int64_t bytes = llvm::alignTo(buffer.getBytes(), kernel::arenaAlignmentBytes);
    SmallVector<int64_t> offsets(buffer.getPrevious() ? 2 : 1);
    for (int64_t &offset : offsets) {
      offset = reuse ? findGap(places, lifetime, bytes) : arenaBytes;
      places.insert(std::ranges::upper_bound(places, offset, {}, &Placement::beginBytes),
                    {lifetime, offset, offset + bytes});
      arenaBytes = std::max(arenaBytes, offset + bytes);
    }
    buffer.setOffsets(offsets);
  }
  program.setArenaBytes(arenaBytes);
}

EVOC_PASS(PlanArenaPass) { planArena(getOperation(), reuse); }

} // namespace evoc::transforms
