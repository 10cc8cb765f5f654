// The program in TestKernels.cu, as a plan and as plain host code.
//
// Its states are a ring of cells, which swaps between two buffers, and the index of the least cell,
// which top-k updates in place. It tracks that cell. Its checks come in the middle of a generation.
#ifndef EVOC_TESTS_CUDA_RINGPROGRAM_H
#define EVOC_TESTS_CUDA_RINGPROGRAM_H

#include "tests/cuda/Fixtures.h"

namespace evoc::test {

constexpr uint32_t never = ~uint32_t{0};
constexpr uint32_t faultCheck = 0, stopCheck = 1;
constexpr size_t cellsState = 0, leastState = 1;

struct RingLayout {
  uint32_t cellCount = 5;
  /// The track lies 16 bytes before the end of its slot.
  uint64_t trackSlotBytes = 32;
  /// Without it, cell 0 stands for the least, and a generation costs the emulator far less.
  bool withTopK = false;
};

struct RingSettings {
  uint64_t seed = 0x0123456789abcdef;
  uint32_t factor = 0x9e3779b1, faultFrom = never, stopFrom = never;

  std::vector<Tensor> params() const;
};

Plan makeRingPlan(const RingLayout &layout);

struct RingOutcome {
  std::vector<uint32_t> cells;
  uint32_t least = 0;
  /// One for each generation from 0.
  std::vector<uint32_t> tracks;
};

/// Ignores the checks.
RingOutcome runRingOnHost(const RingLayout &layout, const RingSettings &settings,
                          uint32_t lastGeneration);

} // namespace evoc::test

#endif
