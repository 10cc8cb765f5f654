// The hashes that stored files carry. docs/formats.md defines them, and they can never change.
#ifndef EVOC_RUNTIME_HASH_H
#define EVOC_RUNTIME_HASH_H

#include "runtime/Tensor.h"

#include <span>

namespace evoc {

/// The one NaN that is hashed and saved.
constexpr uint32_t canonicalNanBits = 0x7fc00000;

/// Gives every NaN of an f32 tensor those bits.
void canonicalizeNans(Tensor &tensor);

/// A wrapping sum of mixed (position, bits), so that pieces can be hashed in any order on any
/// target. All NaNs count as one value; -0 differs from +0.
uint64_t hashTensor(const Tensor &tensor);

/// The `state_hash` of a run, from the hash of each state in the program's order.
uint64_t combineHashes(std::span<const uint64_t> hashes);

/// Sixteen hexadecimal digits.
std::string formatHash(uint64_t hash);

/// XXH3-64 of source text, in sixteen hexadecimal digits.
std::string hashText(std::string_view text);

} // namespace evoc

#endif
