// The constants of docs/numerics.md that the interpreter and the code generators share.
#ifndef EVOC_COMPILER_NUMERICS_LAYOUT_H
#define EVOC_COMPILER_NUMERICS_LAYOUT_H

#include <cstdint>

namespace evoc::numerics {

/// Sums and products are folded in tiles of this many elements.
constexpr int64_t tileLength = 128;

/// A matrix product sums in chains of this many fused multiply-adds.
constexpr int64_t chainLength = 64;

/// A cumulative sum works in groups of this many elements, then of as many groups, and so on.
constexpr int64_t scanRadix = 16;

/// Stands for the generation in the draws of a `with seed` block. No run gets so far.
constexpr int32_t seededGeneration = -1;

/// The block number that derives a row's key. No draw has so many columns.
constexpr uint32_t keyBlock = 0xFFFFFFFF;

} // namespace evoc::numerics

#endif
