// What one block of the hashing kernel works on.
#ifndef EVOC_RUNTIME_CUDA_HASHEDPIECE_H
#define EVOC_RUNTIME_CUDA_HASHEDPIECE_H

#include "runtime/support/HashMix.h"

namespace evoc::cuda {

constexpr uint32_t hashingThreads = 256;

struct HashedPiece {
  /// In the arena, in even and in odd generations.
  uint64_t evenOffsetBytes, oddOffsetBytes;
  uint64_t bytes;
  /// Where in its state it begins, in 64-bit words.
  uint64_t firstWord;
  uint64_t state;
  NanPattern nans;
};

} // namespace evoc::cuda

#endif
