// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), the source of every random bit.
#ifndef EVOC_COMPILER_NUMERICS_PHILOX_H
#define EVOC_COMPILER_NUMERICS_PHILOX_H

#include <array>
#include <cstdint>

namespace evoc::numerics {

constexpr int philoxRounds = 10;
constexpr std::array<uint32_t, 2> philoxMultipliers = {0xD2511F53, 0xCD9E8D57};
constexpr std::array<uint32_t, 2> philoxKeySteps = {0x9E3779B9, 0xBB67AE85};

template <class B> using Words = std::array<typename B::U32, 4>;
template <class B> using Key = std::array<typename B::U32, 2>;

template <class B> Words<B> philox(B &b, Words<B> state, Key<B> key) {
  for (int round = 0; round < philoxRounds; ++round) {
    auto first = b.widen(state[0]) * b.u64(philoxMultipliers[0]);
    auto second = b.widen(state[2]) * b.u64(philoxMultipliers[1]);
    state = {b.narrow(second >> b.u64(32)) ^ state[1] ^ key[0], b.narrow(second),
             b.narrow(first >> b.u64(32)) ^ state[3] ^ key[1], b.narrow(first)};
    key = {key[0] + b.u32(philoxKeySteps[0]), key[1] + b.u32(philoxKeySteps[1])};
  }
  return state;
}

} // namespace evoc::numerics

#endif
