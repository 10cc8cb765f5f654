// The constants of docs/numerics.md that the interpreter and the code generators share.
#ifndef EVOC_COMPILER_NUMERICS_LAYOUT_H
#define EVOC_COMPILER_NUMERICS_LAYOUT_H

#include <cstdint>

namespace evoc::numerics {

/// Sums and products are folded in tiles of this many elements.
constexpr int64_t tileLength = 128;

/// The block number that derives a row's key. No draw has so many columns.
constexpr uint32_t keyBlock = 0xFFFFFFFF;

} // namespace evoc::numerics

#endif
