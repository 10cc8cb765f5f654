// What the host and the kernels of Fronts.cu agree on.
#ifndef EVOC_RUNTIME_CUDA_FRONTSARGUMENTS_H
#define EVOC_RUNTIME_CUDA_FRONTSARGUMENTS_H

#include <cstdint>

namespace evoc::cuda::fronts {

/// The points of a tile, and the threads of every block.
constexpr uint32_t tilePoints = 1024;
/// With three objectives or more, the tiles are settled in at most so many launches.
constexpr uint32_t mostStages = 28;

struct Sizes {
  uint32_t points, objectives, enough;
};

/// The tiles [firstTile, endTile), each of which meets the earlier tiles in `slices` blocks.
struct Stage {
  uint32_t firstTile, endTile, slices;
};

} // namespace evoc::cuda::fronts

#endif
