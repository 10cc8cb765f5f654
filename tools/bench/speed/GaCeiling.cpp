// The work of examples/ga.evo written by hand: the speed that generated code should reach.
// It is a yardstick, not product code, and cuts corners that the compiler may not: it uses cospi
// and extra fmas, short Taylor series, its own order of random words, and breaks ties by slot.
//
//   ga-ceiling [population] [generations] [threads]     prints one line of JSON
#include <hwy/contrib/sort/vqsort.h>

#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#ifdef __AVX512F__
constexpr int kLanes = 16;
#else
constexpr int kLanes = 8;
#endif
constexpr int kGenes = 128;
constexpr int kVectorsPerRow = kGenes / kLanes;
constexpr float kBound = 5.12f, kSigma = 0.1f;

using F32 = float __attribute__((ext_vector_type(kLanes)));
using I32 = int32_t __attribute__((ext_vector_type(kLanes)));
using U32 = uint32_t __attribute__((ext_vector_type(kLanes)));
using U64 = uint64_t __attribute__((ext_vector_type(kLanes / 2)));
struct Words {
  U32 w[4];
};
struct Row {
  F32 v[kVectorsPerRow];
};

#define INLINE static inline __attribute__((always_inline))
INLINE F32 fma(F32 a, F32 b, F32 c) { return __builtin_elementwise_fma(a, b, c); }
INLINE F32 toFloat(U32 bits) { return __builtin_convertvector(std::bit_cast<I32>(bits), F32); }
INLINE F32 toUnit(U32 bits) { return toFloat(bits >> 8) * 0x1p-24f; }
INLINE F32 horner(F32 x, std::initializer_list<float> highFirst) {
  F32 sum = *highFirst.begin();
#pragma unroll
  for (size_t i = 1; i < highFirst.size(); ++i)
    sum = fma(sum, x, highFirst.begin()[i]);
  return sum;
}

// Philox4x32-10. The state stays in 64-bit lanes with junk in the top halves: narrowing after
// every round costs twice as much on x86.
INLINE void philoxRounds(U64 (&s)[4], uint32_t k0, uint32_t k1) {
#pragma unroll
  for (int round = 0; round < 10; ++round, k0 += 0x9E3779B9, k1 += 0xBB67AE85) {
    U64 p = (s[0] & 0xffffffffull) * 0xD2511F53ull, q = (s[2] & 0xffffffffull) * 0xCD9E8D57ull;
    s[0] = (q >> 32) ^ s[1] ^ uint64_t { k0 };
    s[2] = (p >> 32) ^ s[3] ^ uint64_t { k1 };
    s[1] = q;
    s[3] = p;
  }
}

INLINE Words draw(uint32_t firstBlock, uint32_t row, uint32_t generation, uint32_t site) {
  U64 blocks;
  for (int lane = 0; lane < kLanes / 2; ++lane)
    blocks[lane] = firstBlock + 2 * lane;
  U64 even[4] = {blocks, row, generation, site}, odd[4] = {blocks + 1, row, generation, site};
  philoxRounds(even, 1, 0);
  philoxRounds(odd, 1, 0);
  Words out;
  for (int i = 0; i < 4; ++i)
    out.w[i] = std::bit_cast<U32>((even[i] & 0xffffffffull) | (odd[i] << 32));
  return out;
}

INLINE F32 log(F32 x) {
  I32 bits = std::bit_cast<I32>(x) - 0x3f3504f3;
  F32 m = std::bit_cast<F32>((bits & 0x7fffff) + 0x3f3504f3) - 1.f;
  F32 p = horner(m, {1 / 9.f, -1 / 8.f, 1 / 7.f, -1 / 6.f, 1 / 5.f, -1 / 4.f, 1 / 3.f, -1 / 2.f});
  return fma(__builtin_convertvector(bits >> 23, F32), 0.69314718f, fma(p * m, m, m));
}

// cos(pi t) and sin(pi t) for |t| <= 1/2.
INLINE F32 cosPi(F32 t) {
  return horner(t * t, {-0.0258069f, 0.2353306f, -1.3352628f, 4.0587121f, -4.9348022f, 1.f});
}
INLINE F32 sinPi(F32 t) {
  return t * horner(t * t, {0.0821459f, -0.5992645f, 2.5501640f, -5.1677128f, 3.1415927f});
}
INLINE F32 flipSign(F32 x, U32 signBit) {
  return std::bit_cast<F32>(std::bit_cast<U32>(x) ^ signBit);
}

// Box-Muller: two words give two normals.
INLINE void normalPair(U32 a, U32 b, F32 *out) {
  F32 radius = __builtin_elementwise_sqrt(-2.f * log(fma(toFloat(a >> 1), 0x1p-31f, 0x1p-32f)));
  radius = flipSign(radius, b & 0x80000000u);
  F32 angle = toFloat(b << 1) * 0x1p-32f;
  out[0] = radius * cosPi(angle);
  out[1] = radius * sinPi(angle);
}

INLINE float rastrigin(const Row &x) {
  F32 sum = 0;
  for (F32 gene : x.v) {
    F32 rounded = fma(gene, 2.f, 0x1.8p23f);
    F32 cosine =
        flipSign(cosPi(fma(gene, 2.f, 0x1.8p23f - rounded)), std::bit_cast<U32>(rounded) << 31);
    sum += fma(gene, gene, fma(cosine, -10.f, 10.f));
  }
  for (int half = kLanes / 2; half > 0; half /= 2)
    for (int lane = 0; lane < half; ++lane)
      sum[lane] += sum[lane + half];
  return sum[0];
}

// Mutation, crossover and clamping of one individual, all in registers.
INLINE void breed(const Row &self, const Row &mate, uint32_t row, uint32_t generation, Row &child) {
  for (int v = 0; v < kVectorsPerRow; v += 4) {
    Words noise = draw(v / 4 * kLanes, row, generation, 0),
          mask = draw(v / 4 * kLanes, row, generation, 1);
    F32 z[4];
    normalPair(noise.w[0], noise.w[1], z);
    normalPair(noise.w[2], noise.w[3], z + 2);
    for (int i = 0; i < 4; ++i) {
      F32 gene = toUnit(mask.w[i]) < 0.5f ? fma(z[i], kSigma, self.v[v + i]) : mate.v[v + i];
      gene = gene < -kBound ? F32(-kBound) : gene;
      child.v[v + i] = gene > kBound ? F32(kBound) : gene;
    }
  }
}

class SpinBarrier {
public:
  explicit SpinBarrier(int threads) : threads(threads) {}
  void wait() {
    int seen = phase.load();
    if (++arrived == threads) {
      arrived = 0;
      ++phase;
    }
    while (phase.load() == seen)
      std::this_thread::yield();
  }

private:
  const int threads;
  std::atomic<int> arrived{0}, phase{0};
};

int main(int argc, char **argv) {
  const uint32_t n = argc > 1 ? std::stoi(argv[1]) : 4096;
  const uint32_t generations = argc > 2 ? std::stoi(argv[2]) : 2000;
  const int threads = argc > 3 ? std::stoi(argv[3]) : 2;

  // Selection moves slot numbers, not rows: slot[0..n) are the parents, slot[n..2n) are free.
  // A key is a fitness (never negative here, so its bits sort) above a slot number.
  std::vector<Row> rows(2 * n);
  std::vector<uint64_t> keys(2 * n);
  auto slot = [&](uint32_t i) { return static_cast<uint32_t>(keys[i]); };
  auto score = [&](uint32_t s) {
    return uint64_t{std::bit_cast<uint32_t>(rastrigin(rows[s]))} << 32 | s;
  };
  for (uint32_t i = 0; i < 2 * n; ++i) {
    for (int v = 0; v < kVectorsPerRow; ++v)
      rows[i].v[v] = fma(toUnit(draw(v * kLanes, i, 0, 2).w[0]), 2 * kBound, -kBound);
    keys[i] = score(i);
  }

  hwy::Sorter sorter;
  SpinBarrier barrier(threads);
  auto work = [&](int thread) {
    const uint32_t first = uint64_t{n} * thread / threads,
                   last = uint64_t{n} * (thread + 1) / threads;
    for (uint32_t generation = 1; generation <= generations; ++generation) {
      Words mates;
      for (uint32_t i = first; i < last; ++i) {
        const uint32_t at = (i - first) % (4 * kLanes);
        if (at == 0)
          mates = draw(i, 0, generation, 3);
        const uint32_t mate = uint64_t{mates.w[at / kLanes][at % kLanes]} * n >> 32;
        breed(rows[slot(i)], rows[slot(mate)], i, generation, rows[slot(n + i)]);
        keys[n + i] = score(slot(n + i));
      }
      barrier.wait();
      if (thread == 0)
        sorter(keys.data(), keys.size(), hwy::SortAscending());
      barrier.wait();
    }
  };

  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> helpers;
    for (int thread = 1; thread < threads; ++thread)
      helpers.emplace_back(work, thread);
    work(0);
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("{\"generations_per_second\": %.1f, \"best\": %g}\n", generations / seconds.count(),
              std::bit_cast<float>(static_cast<uint32_t>(keys[0] >> 32)));
}
