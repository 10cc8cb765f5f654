// The CPU's top-k against std::stable_sort.
#include "runtime/cpu/TopK.h"
#include "runtime/plan/LibraryKernels.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

namespace evoc {
namespace {

template <class T> bool isBetter(T a, T b, bool largest) {
  if (std::isnan(a) || std::isnan(b))
    return !std::isnan(a);
  return largest ? a > b : a < b;
}

template <class T>
void expectTopK(const std::vector<T> &scores, uint32_t k, bool largest, uint32_t cut) {
  std::vector<int32_t> expected(scores.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::stable_sort(expected,
                           [&](int a, int b) { return isBetter(scores[a], scores[b], largest); });
  expected.resize(k);

  const std::vector<T> head(scores.begin(), scores.begin() + cut);
  const std::vector<T> tail(scores.begin() + cut, scores.end());
  const std::array<ScoreSegment, 3> segments{
      {{head.data(), cut}, {scores.data(), 0}, {tail.data(), static_cast<uint32_t>(tail.size())}}};
  constexpr uint64_t guard = 0x5555555555555555;
  constexpr int guardWords = 64;
  std::vector<uint64_t> scratch(TopKKernel{std::ssize(scores)}.scratchBytes() / 8 + guardWords,
                                guard);
  std::vector<int32_t> result(k + 1, -1);
  selectTopK(segments, std::is_same_v<T, float> ? ElementType::F32 : ElementType::I32, largest,
             std::span(result).first(k), scratch.data());

  expected.push_back(-1);
  ASSERT_TRUE(result == expected) << k << " of " << scores.size() << ", largest " << largest;
  ASSERT_EQ(std::count(scratch.end() - guardWords, scratch.end(), guard), guardWords);
}

/// Over awkward sizes, with the first k scores in no order, in order, and nearly in order.
template <class Draw> void expectTopKOf(Draw draw) {
  using T = decltype(draw(std::declval<std::mt19937 &>()));
  for (uint32_t count : {1, 2, 3, 7, 8, 9, 17, 96, 97, 131, 383, 384, 512, 513, 1000, 4099}) {
    std::mt19937 random(count);
    for (uint32_t k : {1u, (count + 19) / 20, (count + 3) / 4, (count + 1) / 2, count})
      for (bool largest : {false, true}) {
        std::vector<T> scores(count);
        std::ranges::generate(scores, [&] { return draw(random); });
        expectTopK(scores, k, largest, random() % (count + 1));
        std::sort(scores.begin(), scores.begin() + k,
                  [&](T a, T b) { return isBetter(a, b, largest); });
        expectTopK(scores, k, largest, k);
        scores[random() % k] = draw(random);
        expectTopK(scores, k, largest, k);
      }
  }
}

TEST(TopK, CloseFloats) { expectTopKOf(std::normal_distribution<float>(400, 20)); }

TEST(TopK, FloatsOfAnyBits) {
  expectTopKOf([](auto &random) { return std::bit_cast<float>(static_cast<uint32_t>(random())); });
}

TEST(TopK, TiesZerosInfinitiesAndNans) {
  const std::array values{0.f, -0.f, 1.f, -1.f, INFINITY, -INFINITY, NAN, -NAN, 1e-45f, -1e-45f};
  expectTopKOf([&](auto &random) { return values[random() % values.size()]; });
}

TEST(TopK, OnlyNans) {
  expectTopKOf([](auto &random) { return random() % 2 ? NAN : -NAN; });
}

TEST(TopK, IntsOfEverySpread) {
  for (int32_t most : {3, 700, 1 << 20, INT32_MAX})
    expectTopKOf(std::uniform_int_distribution<int32_t>(-most, most));
}

TEST(TopK, ExtremeInts) {
  const std::array values{INT32_MIN, INT32_MIN + 1, 0, INT32_MAX - 1, INT32_MAX};
  expectTopKOf([&](auto &random) { return values[random() % values.size()]; });
  expectTopK(std::vector(100, INT32_MIN), 50, false, 50);
}

TEST(TopK, CloseFloatsBesideAnOutlier) {
  expectTopKOf([](auto &random) { return random() % 50 ? 1 + random() % 99 * 0x1p-23f : -1e30f; });
}

TEST(TopK, WideKeysOfEverySpread) {
  for (uint32_t count : {1, 2, 9, 100, 512, 513, 3000, 20'000}) {
    std::mt19937_64 random(count);
    for (int shift : {0, 20, 45, 62}) {
      // Clusters, whose members only a second or a third sort tells apart; and then a sorted end.
      std::vector<int64_t> keys(count);
      for (int64_t &key : keys)
        key = static_cast<int64_t>(random() << 61 ^ random() >> shift);
      for (uint32_t k : {1u, (count + 9) / 10, count, (count + 1) / 2, count}) {
        std::vector<int32_t> expected(count), result(k);
        std::iota(expected.begin(), expected.end(), 0);
        std::ranges::stable_sort(expected, {}, [&](int index) { return keys[index]; });
        expected.resize(k);
        std::vector<uint64_t> scratch(WideTopKKernel{count}.scratchBytes() / 8);
        selectWideTopK(keys, result, scratch.data());
        ASSERT_TRUE(result == expected) << k << " of " << count << ", shift " << shift;
        if (k == count)
          std::sort(keys.begin() + count / 3, keys.end());
      }
    }
  }
}

TEST(TopK, ScoresThatMisleadASample) {
  // For some period, evenly spaced samples see only the good scores.
  for (uint32_t period = 2; period <= 64; ++period) {
    std::vector<int32_t> scores(96 * 32);
    for (uint32_t i = 0; i < scores.size(); ++i)
      scores[i] = static_cast<int32_t>(i % period == 0 ? i : 100'000 - i);
    expectTopK(scores, 1000, false, 0);
  }
}

} // namespace
} // namespace evoc
