// Makes the arena fit a limit: a kernel with large row-local temporaries runs a chunk of rows at a
// time, and they hold only that chunk. Needs the arena planned with reuse, and leaves it so.
// Guarantees the same bits, since no kernel's code changes: only where its buffers lie.
// If the arena cannot fit, it is left as small as it can be.
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/schedule/ScheduleCpu.h"

#include <numeric>

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::transforms {

#define GEN_PASS_DEF_CHUNKROWSPASS
#include <compiler/transforms/Passes.h.inc>

namespace {

struct Candidate {
  RowsOp rows;
  SmallVector<BufferOp> buffers;
  /// Of all its buffers.
  int64_t rowBytes = 0;
  int64_t granule = 1;
};

SmallVector<Candidate> findCandidates(ProgramOp program) {
  SmallVector<Candidate> candidates;
  program.walk([&](RowsOp rows) {
    ExternOp fed = rows.getFedExtern();
    Candidate candidate{rows, rowTemporariesOf(rows, fed && !fed.getExchanges() ? fed : nullptr)};
    for (BufferOp buffer : candidate.buffers)
      candidate.rowBytes += bytesOf(buffer) / rows.getCount();
    if (candidate.buffers.empty())
      return;
    candidate.granule = largestRowGranule(rows);
    candidates.push_back(candidate);
  });
  return candidates;
}

/// Gives each kernel's temporaries that much room, or the least that it can work in.
/// Returns the size of the arena.
uint64_t planWithin(ProgramOp program, ArrayRef<Candidate> candidates, int64_t roomBytes) {
  for (Candidate each : candidates) {
    const int64_t count = each.rows.getCount();
    const int64_t units = llvm::divideCeil(count, each.granule);
    const int64_t chunks =
        llvm::divideCeil(units, std::max<int64_t>(roomBytes / each.rowBytes / each.granule, 1));
    const int64_t held = llvm::divideCeil(units, chunks) * each.granule;
    each.rows.setChunkRows(chunks > 1 ? held : 0);
    for (BufferOp buffer : each.buffers)
      buffer.setChunkAttr(chunks > 1 ? DenseI64ArrayAttr::get(program.getContext(), {held, count})
                                     : nullptr);
  }
  planArena(program);
  return *program.getArenaBytes();
}

} // namespace

EVOC_PASS(ChunkRowsPass) {
  ProgramOp program = getOperation();
  if (!program.getArenaBytes()) {
    program.emitError("run plan-arena first");
    return signalPassFailure();
  }
  if (*program.getArenaBytes() <= limitBytes)
    return;
  const SmallVector<Candidate> candidates = findCandidates(program);
  int64_t fitting = 0;
  if (planWithin(program, candidates, fitting) > limitBytes)
    return;
  for (auto tooMuch = static_cast<int64_t>(limitBytes.getValue());
       tooMuch - fitting > 1 + fitting / 64;) {
    const int64_t middle = std::midpoint(fitting, tooMuch);
    (planWithin(program, candidates, middle) <= limitBytes ? fitting : tooMuch) = middle;
  }
  planWithin(program, candidates, fitting);
}

} // namespace evoc::transforms
