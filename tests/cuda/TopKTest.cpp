// Top-k on the device, through the executor, against std::stable_sort.
#include "runtime/cuda/TopKArguments.h"
#include "runtime/plan/LibraryKernels.h"
#include "tests/cuda/Fixtures.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

namespace evoc::test {
namespace {

using namespace cuda::topk;

struct Case {
  ElementType type = ElementType::F32;
  std::vector<uint32_t> scoreBits;
  uint32_t k = 1;
  bool largest = false;
  /// Where each segment but the last ends.
  std::vector<uint32_t> splits;
  /// Empty for the estimated one.
  std::string schedule;
};

std::vector<uint32_t> sortOnHost(const Case &test) {
  auto score = [&](uint32_t index) -> double {
    uint32_t bits = test.scoreBits[index];
    if (test.type == ElementType::F32)
      return std::bit_cast<float>(bits);
    return std::bit_cast<int32_t>(bits);
  };
  std::vector<uint32_t> order(test.scoreBits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) {
    if (std::isnan(score(a)) || std::isnan(score(b)))
      return !std::isnan(score(a));
    return test.largest ? score(a) > score(b) : score(a) < score(b);
  });
  order.resize(test.k);
  return order;
}

void expectSameAsHost(const Case &test) {
  const size_t count = test.scoreBits.size();
  SCOPED_TRACE(fmt::format("{} of {} {} scores, largest = {}, {} segments", test.k, count,
                           nameOf(test.type), test.largest, test.splits.size() + 1));
  Plan plan{.cudaCode = CudaCode{}};
  const TopKKernel kernel{std::ssize(test.scoreBits), test.k, test.type == ElementType::F32,
                          test.largest};
  LibraryStep step{"best", "topk", parametersOf(kernel)};
  std::vector<uint32_t> ends = test.splits;
  ends.push_back(count);
  uint32_t start = 0;
  for (uint32_t end : ends) {
    step.inputs.push_back(addConstant(plan, std::span(test.scoreBits).subspan(start, end - start)));
    start = end;
  }

  // A fence shows any write past the result or before the scratch. Past the scratch the arena ends.
  constexpr uint32_t fence = 0xfe9cefe9;
  constexpr size_t fenceWords = 64;
  const Binding fenced = addConstant(plan, std::vector(test.k + fenceWords, fence));
  addState(plan, "fenced", fenced);
  step.outputs = {{fenced.space, fenced.offsetBytes, test.k * sizeof(int32_t)}};
  step.scratch = addBuffer(plan, kernel.scratchBytes());
  plan.initialSteps = {step};

  auto executor =
      valueOf(createCudaExecutor(std::make_shared<const Plan>(std::move(plan)), {test.schedule}));
  valueOf(executor->start(0, {}, [](uint32_t, std::span<const std::byte>) {}));
  std::vector<uint32_t> expected = sortOnHost(test);
  expected.insert(expected.end(), fenceWords, fence);
  EXPECT_EQ(stateWords(*executor, 0), expected);
}

/// A third are values that need care as floats or as ints, a third tie often, and the rest are any
/// bits at all.
std::vector<uint32_t> awkwardScores(uint32_t count) {
  constexpr std::array<uint32_t, 14> special{
      0x00000000, 0x80000000, 0x7f800000, 0xff800000, 0x7fc00000, 0xffc00000, 0x7f800001,
      0xffffffff, 0x7fffffff, 0x00000001, 0x80000001, 0x7f7fffff, 0xff7fffff, 0xff800001};
  std::mt19937 random(count); // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  std::vector<uint32_t> bits(count);
  for (uint32_t &value : bits) {
    const std::array<uint32_t, 3> choices{
        special[random() % special.size()],
        std::bit_cast<uint32_t>(static_cast<float>(random() % 9) - 4),
        static_cast<uint32_t>(random())};
    value = choices[random() % choices.size()];
  }
  return bits;
}

Case floatCase(uint32_t count, uint32_t k) { return {.scoreBits = awkwardScores(count), .k = k}; }

TEST(CudaTopK, SizesRoundTheRankTile) {
  for (uint32_t count : {1U, 2U, rankTileKeys - 1, rankTileKeys, rankTileKeys + 1, rankThreads + 1})
    for (uint32_t k : {1U, (count + 1) / 2, count})
      expectSameAsHost(floatCase(count, k));
}

TEST(CudaTopK, SizesRoundTheSwitchToMerging) {
  for (uint32_t count : {maxScoresToRank - 1, maxScoresToRank, maxScoresToRank + 1})
    expectSameAsHost(floatCase(count, count));
}

TEST(CudaTopK, SizesRoundTheSortTile) {
  constexpr uint32_t tiles = 5 * sortTileKeys;
  expectSameAsHost(floatCase(tiles - 1, sortTileKeys + 1));
  expectSameAsHost(floatCase(tiles, sortTileKeys));
  expectSameAsHost(floatCase(tiles + 1, sortTileKeys - 1));
}

TEST(CudaTopK, SizesRoundTheSecondMerge) {
  constexpr uint32_t group = sortTileKeys * mergeFanIn;
  for (uint32_t count : {group - 1, group, group + 1})
    expectSameAsHost(floatCase(count, count));
  expectSameAsHost(floatCase(2 * group + 77, 1));
}

TEST(CudaTopK, ThreeMerges) {
  expectSameAsHost({.type = ElementType::I32,
                    .scoreBits = awkwardScores(sortTileKeys * mergeFanIn * mergeFanIn + 1),
                    .k = 100});
}

TEST(CudaTopK, ByDigits) {
  for (uint32_t count : {1U, sortTileKeys - 1, sortTileKeys + 1, 3 * sortTileKeys + 77})
    for (uint32_t k : {(count + 2) / 3, count})
      expectSameAsHost({.scoreBits = awkwardScores(count), .k = k, .schedule = "sort=radix"});
}

TEST(CudaTopK, ByDigitsWithSeveralTilesToABlock) {
  expectSameAsHost({.type = ElementType::I32,
                    .scoreBits = awkwardScores(mostRadixBlocks * sortTileKeys + 5),
                    .k = 400'000});
}

TEST(CudaTopK, AfterAPrefixThatIsInOrder) {
  constexpr uint32_t count = 5000;
  for (const char *schedule : {"sort=merge", "sort=radix"}) {
    for (uint32_t prefix : {2U, count / 2, count - 1, count}) {
      Case test = floatCase(prefix, prefix);
      const std::vector<uint32_t> order = sortOnHost(test), given = test.scoreBits;
      test = {
          .scoreBits = awkwardScores(count), .k = 3000, .splits = {prefix}, .schedule = schedule};
      std::ranges::transform(order, test.scoreBits.begin(), [&](uint32_t at) { return given[at]; });
      expectSameAsHost(test);
    }
  }
}

/// One size for each way of computing it.
class CudaTopKOnEachPath : public testing::TestWithParam<uint32_t> {};
INSTANTIATE_TEST_SUITE_P(, CudaTopKOnEachPath, testing::Values(300, maxScoresToRank + 300),
                         testing::PrintToStringParamName());

TEST_P(CudaTopKOnEachPath, BothTypesInBothDirections) {
  for (ElementType type : {ElementType::F32, ElementType::I32})
    for (bool largest : {false, true})
      expectSameAsHost({type, awkwardScores(GetParam()), GetParam(), largest});
}

TEST_P(CudaTopKOnEachPath, Segments) {
  Case test = floatCase(GetParam(), GetParam());
  for (const std::vector<uint32_t> &splits :
       {std::vector{GetParam() / 2}, {1, 70, GetParam() - 1}, {0, 131, 131}}) {
    test.splits = splits;
    expectSameAsHost(test);
  }
}

TEST_P(CudaTopKOnEachPath, AllScoresEqual) {
  const auto nan = std::bit_cast<uint32_t>(std::numeric_limits<float>::quiet_NaN());
  expectSameAsHost({.scoreBits = std::vector(GetParam(), nan), .k = GetParam() - 1});
}

TEST_P(CudaTopKOnEachPath, SortedScoresInBothDirections) {
  std::vector<uint32_t> ascending(GetParam());
  std::iota(ascending.begin(), ascending.end(), 0);
  for (bool largest : {false, true})
    expectSameAsHost({ElementType::I32, ascending, 200, largest});
}

} // namespace
} // namespace evoc::test
