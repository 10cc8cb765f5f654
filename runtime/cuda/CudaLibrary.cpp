#include "runtime/cuda/CudaLibrary.h"

#include "runtime/cuda/FrontsArguments.h"
#include "runtime/cuda/TopKArguments.h"

#include <algorithm>

namespace evoc::embedded {
std::string_view addRowsPtx();
std::string_view frontsPtx();
std::string_view topkPtx();
} // namespace evoc::embedded

namespace evoc::cuda {
namespace {

struct LaunchList {
  std::vector<LibraryLaunch> launches;

  template <class... Values>
  void add(const char *entry, uint32_t blocks, uint32_t threadsPerBlock, const Values &...values) {
    launches.push_back({entry, blocks, threadsPerBlock});
    addArguments(launches.back().arguments, values...);
  }
};

template <class Query>
void addSort(LaunchList &list, const char *rankEntry, const char *sortEntry, const Query &query,
             uint64_t origins, uint64_t scratch, uint64_t result) {
  if (query.count <= topk::maxScoresToRank)
    return list.add(rankEntry, divideRoundingUp(query.count, topk::rankTileKeys), topk::rankThreads,
                    query, result);

  // The merges go back and forth between the two halves of the scratch.
  uint64_t runs = scratch, mergedRuns = runs + sizeof(uint64_t) * query.count;
  list.add(sortEntry, divideRoundingUp(query.count, topk::sortTileKeys), topk::sortThreads, query,
           runs);
  for (uint64_t span = topk::sortTileKeys; span < query.count; span *= topk::mergeFanIn) {
    const bool isLast = span * topk::mergeFanIn >= query.count;
    const uint64_t keys = divideRoundingUp(query.count, span) * std::min<uint64_t>(query.k, span);
    list.add("topkMerge", divideRoundingUp(keys, topk::mergeThreads), topk::mergeThreads,
             query.count, query.k, static_cast<uint32_t>(span), runs, mergedRuns, origins,
             isLast ? result : uint64_t{0});
    std::swap(runs, mergedRuns);
  }
}

LibraryCode codeOf(const TopKKernel &kernel) {
  if (kernel.scores <= topk::maxScoresToRank)
    return {embedded::topkPtx(), {"topkRank"}, "ranks each score by counting, in one launch"};
  return {embedded::topkPtx(),
          {"topkSortTiles", "topkMerge"},
          "sorts tiles and merges them, in several launches"};
}

void addLaunches(LaunchList &list, const TopKKernel &kernel, const DeviceBuffers &buffers) {
  static_assert(topk::maxSegments == TopKKernel::maxSegments);
  topk::Query query{.k = static_cast<uint32_t>(kernel.k),
                    .isFloat = static_cast<uint32_t>(kernel.isFloat),
                    .largest = static_cast<uint32_t>(kernel.largest)};
  for (size_t segment = 0; segment < topk::maxSegments; ++segment) {
    query.firstIndex[segment] = query.count;
    if (segment < buffers.inputs.size()) {
      query.segmentAddress[segment] = buffers.inputs[segment].address;
      query.count += buffers.inputs[segment].bytes / sizeof(int32_t);
    }
  }
  addSort(list, "topkRank", "topkSortTiles", query, /*origins=*/0, buffers.scratch,
          buffers.outputs[0].address);
}

LibraryCode codeOf(const WideTopKKernel &kernel) {
  if (kernel.scores <= topk::maxScoresToRank)
    return {
        embedded::topkPtx(), {"topkRankHalves"}, "ranks by counting, in a launch for each half"};
  return {embedded::topkPtx(),
          {"topkSortHalves", "topkMerge"},
          "sorts tiles and merges them, by each half in turn"};
}

void addLaunches(LaunchList &list, const WideTopKKernel &kernel, const DeviceBuffers &buffers) {
  const auto count = static_cast<uint32_t>(kernel.scores);
  const uint64_t keys = buffers.inputs[0].address,
                 order = buffers.scratch + 2 * sizeof(uint64_t) * count;
  auto add = [&](topk::HalfQuery query, uint64_t result) {
    addSort(list, "topkRankHalves", "topkSortHalves", query, query.orderAddress, buffers.scratch,
            result);
  };
  add({keys, 0, count, count}, order);
  add({keys, order, count, static_cast<uint32_t>(kernel.k)}, buffers.outputs[0].address);
}

LibraryCode codeOf(const FrontsKernel &) {
  return {embedded::frontsPtx(),
          {"frontsGather", "frontsSettle", "frontsFinish"},
          "compares tiles of points, with a launch for each"};
}

void addLaunches(LaunchList &list, const FrontsKernel &kernel, const DeviceBuffers &buffers) {
  using fronts::tilePoints;
  const fronts::Sizes sizes{static_cast<uint32_t>(kernel.points),
                            static_cast<uint32_t>(kernel.objectives),
                            static_cast<uint32_t>(kernel.enough)};
  const uint64_t keys = buffers.inputs[0].address, order = buffers.inputs[1].address,
                 sorted = buffers.scratch;
  const uint32_t tiles = divideRoundingUp(sizes.points, tilePoints);
  list.add("frontsGather", tiles, tilePoints, sizes, keys, order, sorted);
  for (uint32_t tile = 0; tile < tiles; ++tile)
    list.add("frontsSettle", tiles - tile, tilePoints, sizes, tile, sorted);
  list.add("frontsFinish", 1, tilePoints, sizes, order, sorted, buffers.outputs[0].address);
}

const char *entryOf(const AddRowsKernel &kernel) {
  return kernel.isWide ? "addRowsF64" : "addRowsF32";
}

LibraryCode codeOf(const AddRowsKernel &kernel) {
  return {
      embedded::addRowsPtx(), {entryOf(kernel)}, "a warp for 32 columns of a range of the cells"};
}

void addLaunches(LaunchList &list, const AddRowsKernel &kernel, const DeviceBuffers &buffers) {
  // Each warp looks at every target, so more would gain little.
  constexpr uint32_t warpThreads = 32, mostRanges = 128;
  const auto ranges = static_cast<uint32_t>(std::min<int64_t>(kernel.cells, mostRanges));
  list.add(entryOf(kernel), ranges * divideRoundingUp(kernel.width, warpThreads), warpThreads,
           static_cast<uint32_t>(kernel.updates), static_cast<uint32_t>(kernel.cells),
           static_cast<uint32_t>(kernel.width), ranges, buffers.inputs[0].address,
           buffers.inputs[1].address,
           buffers.inputs.size() > 2 ? buffers.inputs[2].address : uint64_t{0},
           buffers.outputs[0].address);
}

} // namespace

LibraryCode libraryCodeOf(const LibraryKernel &kernel) {
  return std::visit([](const auto &each) { return codeOf(each); }, kernel);
}

std::vector<LibraryLaunch> libraryLaunchesOf(const LibraryKernel &kernel,
                                             const DeviceBuffers &buffers) {
  LaunchList list;
  std::visit([&](const auto &each) { addLaunches(list, each, buffers); }, kernel);
  return std::move(list.launches);
}

} // namespace evoc::cuda
