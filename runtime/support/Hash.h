// The hashes that stored files carry. docs/formats.md defines them, and they can never change.
#ifndef EVOC_RUNTIME_SUPPORT_HASH_H
#define EVOC_RUNTIME_SUPPORT_HASH_H

#include "runtime/support/HashMix.h"
#include "runtime/support/Tensor.h"

#include <span>

namespace evoc {

/// The one f32 NaN that is hashed and saved. In each type it is positive, quiet and otherwise 0.
constexpr uint32_t canonicalNanBits = 0x7fc00000;

/// That of an integer or a bool matches nothing.
NanPattern nanPatternOf(ElementType type);

/// Gives every NaN of a tensor the canonical bits of its type.
void canonicalizeNans(Tensor &tensor);

/// A wrapping sum of mixed (position, bits), so that pieces can be hashed in any order on any
/// target. All NaNs count as one value; -0 differs from +0.
uint64_t hashTensor(const Tensor &tensor);

/// What the piece of a tensor at `offsetBytes`, a multiple of 8, adds to its hash.
uint64_t hashPiece(ElementType type, std::span<const std::byte> piece, uint64_t offsetBytes);

/// The `state_hash` of a run, from the hash of each state in the program's order.
uint64_t combineHashes(std::span<const uint64_t> hashes);

/// Sixteen hexadecimal digits.
std::string formatHash(uint64_t hash);

/// XXH3-64 of source text, in sixteen hexadecimal digits.
std::string hashText(std::string_view text);
/// XXH3-128, for where a collision would run the wrong code.
std::string hashTextWidely(std::string_view text);

} // namespace evoc

#endif
