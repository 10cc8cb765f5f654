// The arithmetic of a state's hash, which the host and the GPU share.
#ifndef EVOC_RUNTIME_SUPPORT_HASHMIX_H
#define EVOC_RUNTIME_SUPPORT_HASHMIX_H

#include "runtime/support/AnyTarget.h"

#include <cstdint>

namespace evoc {

/// The step and the finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
constexpr uint64_t hashPositionStep = 0x9e3779b97f4a7c15;

template <class Words> EVOC_ON_ANY_TARGET void mixForHash(Words &x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  x ^= x >> 31;
}

/// An element is a NaN if its bits without the sign exceed `largestKeptMagnitude`.
struct NanPattern {
  uint32_t elementBits;
  uint64_t largestKeptMagnitude, canonicalBits;
};

} // namespace evoc

#endif
