#include "runtime/cuda/DeviceInstruments.h"

#include "runtime/cuda/HashedPiece.h"
#include "runtime/support/Hash.h"

#include <algorithm>

namespace evoc::cuda {

/// Enough blocks to fill a GPU, each with a few words for every thread.
static std::vector<HashedPiece> cutIntoPieces(const Plan &plan) {
  constexpr uint64_t leastPieceBytes = 16 << 10, mostPiecesOfAState = 1024;
  std::vector<HashedPiece> pieces;
  for (size_t state = 0; state < plan.states.size(); ++state) {
    const TensorType &type = plan.program.states[state].type;
    const auto [even, odd] = plan.states[state].offsetBytes;
    const uint64_t bytes = type.bytes();
    const uint64_t pieceBytes =
        leastPieceBytes * (1 + bytes / (leastPieceBytes * mostPiecesOfAState));
    for (uint64_t start = 0; start < bytes; start += pieceBytes)
      pieces.push_back({even + start, odd + start, std::min(pieceBytes, bytes - start),
                        start / sizeof(uint64_t), state, nanPatternOf(type.element)});
  }
  return pieces;
}

Expected<void> DeviceInstruments::load(Device &gpu, CUstream work, const Plan &plan) {
  const std::vector<HashedPiece> table = cutIntoPieces(plan);
  pieceCount = table.size();
  trackSlotBytes = plan.program.trackSlotBytes;
  const uint64_t tallyBytes = plan.generationSteps.size() * sizeof(StepTally);
  const uint64_t tableBytes = table.size() * sizeof(HashedPiece);
  EVOC_TRY(
      gpu.allocate(lastReading, sizeof(uint64_t) + tallyBytes + tableBytes, "hashing and timing"));
  tallies = lastReading + sizeof(uint64_t);
  pieces = tallies + tallyBytes;
  if (tableBytes > 0)
    EVOC_TRY(gpu.driver().copyToDeviceAsync(pieces, table.data(), tableBytes, work));
  EVOC_TRY(gpu.driver().streamSynchronize(work));
  CUmodule module = nullptr;
  EVOC_TRY(gpu.loadModule(module, std::string(embedded::instrumentsPtx())));
  EVOC_TRY(gpu.driver().moduleGetFunction(&hashStates, module, "hashStates"));
  return gpu.driver().moduleGetFunction(&readClock, module, "readClock");
}

Expected<void> DeviceInstruments::prepare(Device &gpu, CUstream work, const Plan &plan,
                                          Instruments wanted) {
  if (!wanted.hashesStates && !wanted.timesKernels)
    return {};
  if (!readClock)
    EVOC_TRY(load(gpu, work, plan));
  return gpu.driver().fillWordsAsync(lastReading, 0, (pieces - lastReading) / sizeof(uint32_t),
                                     work);
}

Launch DeviceInstruments::hashing(const Frame &frame) const {
  return makeLaunch(hashStates, pieceCount, hashingThreads, frame, pieces, frame.arena,
                    frame.parity, CUdeviceptr{frame.trackSlot + trackSlotBytes});
}

Launch DeviceInstruments::clockReading(const Frame &frame, std::optional<size_t> step) const {
  const CUdeviceptr tally = step ? tallies + *step * sizeof(StepTally) : 0;
  return makeLaunch(readClock, 1, 1, frame, lastReading, tally);
}

} // namespace evoc::cuda
