#include "runtime/cuda/CudaLibrary.h"

#include "runtime/cuda/FrontsArguments.h"
#include "runtime/cuda/ScatterArguments.h"
#include "runtime/cuda/TopKArguments.h"

#include <algorithm>

namespace evoc::embedded {
std::string_view frontsPtx();
std::string_view radixSortPtx();
std::string_view scatterPtx();
std::string_view topkPtx();
} // namespace evoc::embedded

namespace evoc::cuda {
namespace {

constexpr uint64_t nowhere = 0;

struct LaunchList {
  const DeviceBuffers &buffers;
  std::vector<LibraryLaunch> launches;

  template <class... Values>
  void add(std::string_view ptx, const char *entry, uint32_t blocks, uint32_t threadsPerBlock,
           const Values &...values) {
    launches.push_back({ptx, entry, blocks, threadsPerBlock});
    addArguments(launches.back().arguments, values...);
  }

  uint64_t input(size_t number) const {
    return number < buffers.inputs.size() ? buffers.inputs[number].address : nowhere;
  }
  uint64_t output() const { return buffers.outputs.empty() ? nowhere : buffers.outputs[0].address; }
};

std::vector<std::string> waysToSort(int64_t scores, int64_t k) {
  // Past this the merges take a third launch, each with eight searches for every key.
  constexpr int64_t mostToMerge = topk::sortTileKeys * topk::mergeFanIn * topk::mergeFanIn;
  if (scores <= topk::maxScoresToRank)
    return {"count", "merge", "radix"};
  // Runs are cut at k, which leaves few keys to merge if that is small.
  if (scores <= mostToMerge || k <= topk::sortTileKeys / topk::mergeFanIn)
    return {"merge", "radix"};
  return {"radix", "merge"};
}

uint32_t radixBlocksOf(uint64_t scores) {
  return std::min(divideRoundingUp(scores, topk::sortTileKeys), topk::mostRadixBlocks);
}

uint64_t radixTableBytes(uint64_t scores) {
  return sizeof(uint32_t) * topk::digits * radixBlocksOf(scores);
}

/// The launches of one top-k. Its scratch has two halves for keys, the prefix's ends and, for wide
/// scores, the first sort's order. The table of the radix sort begins the workspace.
class Sorter {
public:
  Sorter(LaunchList &list, const topk::Query &query, uint64_t scratch)
      : list(list), query(query), keys(scratch), otherKeys(keys + sizeof(uint64_t) * query.count),
        ends(otherKeys + sizeof(uint64_t) * query.count),
        firstOrder(ends + sizeof(uint32_t) * topk::prefixBlocks) {}

  void sort(std::string_view way, uint64_t result) {
    if (way == "count")
      return byEachWord([&](const topk::Query &each, uint64_t order) {
        list.add(embedded::topkPtx(), "topkRank", divideRoundingUp(each.count, topk::rankTileKeys),
                 topk::rankThreads, each, order ? order : result);
      });
    list.add(embedded::topkPtx(), "topkFindPrefix", topk::prefixBlocks, topk::prefixThreads, query,
             ends);
    query.prefixAddress = ends;
    byEachWord([&](const topk::Query &each, uint64_t order) {
      way == "merge" ? mergeRuns(each, order) : sortByDigits(each, order);
    });
    const uint64_t candidates = std::min<uint64_t>(query.count, 2 * uint64_t{query.k});
    list.add(embedded::topkPtx(), "topkMergePrefix",
             divideRoundingUp(candidates, topk::mergeThreads), topk::mergeThreads, query, keys,
             result);
  }

private:
  /// `add` is given where its order goes, unless that is the final one.
  template <class Add> void byEachWord(Add add) {
    topk::Query each = query;
    if (query.isWide) {
      each.k = query.count;
      add(each, firstOrder);
      each.k = query.k;
      each.orderAddress = firstOrder;
    }
    add(each, nowhere);
  }

  // In both of these, each launch reads `keys` and writes `otherKeys`, and they then change places.
  // The last writes indices: to `order`, or else to what then becomes `keys`.

  void mergeRuns(const topk::Query &each, uint64_t order) {
    list.add(embedded::topkPtx(), "topkSortTiles", divideRoundingUp(each.count, topk::sortTileKeys),
             topk::sortThreads, each, keys);
    bool isLast = false;
    for (uint64_t span = topk::sortTileKeys; !isLast; span *= topk::mergeFanIn) {
      isLast = span * topk::mergeFanIn >= each.count;
      const uint64_t kept = divideRoundingUp(each.count, span) * std::min<uint64_t>(each.k, span);
      list.add(embedded::topkPtx(), "topkMerge", divideRoundingUp(kept, topk::mergeThreads),
               topk::mergeThreads, each, static_cast<uint32_t>(span), keys, otherKeys,
               isLast ? (order ? order : otherKeys) : nowhere);
      std::swap(keys, otherKeys);
    }
  }

  void sortByDigits(const topk::Query &each, uint64_t order) {
    const uint32_t blocks = radixBlocksOf(each.count);
    for (uint32_t shift = 0; shift < 32; shift += topk::digitBits) {
      const uint64_t read = shift == 0 ? nowhere : keys, table = list.buffers.workspace;
      const bool isLast = shift + topk::digitBits == 32;
      list.add(embedded::radixSortPtx(), "radixCount", blocks, topk::digits, each, shift, read,
               table);
      list.add(embedded::radixSortPtx(), "radixMove", blocks, topk::digits, each, shift, read,
               table, otherKeys, isLast ? (order ? order : otherKeys) : nowhere);
      std::swap(keys, otherKeys);
    }
  }

  LaunchList &list;
  topk::Query query;
  uint64_t keys, otherKeys, ends, firstOrder;
};

topk::Query queryOf(uint64_t address, int64_t count, int64_t k) {
  topk::Query query{.segmentAddress = {address},
                    .count = static_cast<uint32_t>(count),
                    .k = static_cast<uint32_t>(k)};
  std::fill(query.firstIndex + 1, std::end(query.firstIndex), query.count);
  return query;
}

void addLaunches(LaunchList &list, const TopKKernel &kernel, std::string_view way) {
  static_assert(topk::maxSegments == TopKKernel::maxSegments);
  topk::Query query = queryOf(list.input(0), kernel.scores, kernel.k);
  query.isFloat = kernel.isFloat;
  query.largest = kernel.largest;
  for (size_t segment = 1; segment < list.buffers.inputs.size(); ++segment) {
    query.segmentAddress[segment] = list.input(segment);
    query.firstIndex[segment] =
        query.firstIndex[segment - 1] + list.buffers.inputs[segment - 1].bytes / sizeof(int32_t);
  }
  Sorter(list, query, list.buffers.scratch).sort(way, list.output());
}

void addLaunches(LaunchList &list, const WideTopKKernel &kernel, std::string_view way) {
  topk::Query query = queryOf(list.input(0), kernel.scores, kernel.k);
  query.isWide = 1;
  Sorter(list, query, list.buffers.scratch).sort(way, list.output());
}

void addLaunches(LaunchList &list, const FrontsKernel &kernel, std::string_view /*way*/) {
  using fronts::tilePoints;
  // Two for each multiprocessor of a large GPU.
  constexpr uint32_t wantedBlocks = 264;
  const fronts::Sizes sizes{static_cast<uint32_t>(kernel.points),
                            static_cast<uint32_t>(kernel.objectives),
                            static_cast<uint32_t>(kernel.enough)};
  const uint32_t tiles = divideRoundingUp(sizes.points, tilePoints);
  auto add = [&](const char *entry, uint32_t blocks, const auto &...values) {
    list.add(embedded::frontsPtx(), entry, blocks, tilePoints, sizes, list.buffers.scratch,
             values...);
  };
  add("frontsGather", tiles, list.input(0), list.input(1));
  if (sizes.objectives <= 2)
    add("frontsSweep", 1);
  const uint32_t tilesPerStage = divideRoundingUp(tiles, fronts::mostStages);
  for (uint32_t first = 0; sizes.objectives > 2 && first < tiles; first += tilesPerStage) {
    const uint32_t own = std::min(tilesPerStage, tiles - first);
    const uint32_t slices = std::max(std::min(first, wantedBlocks / own), 1U);
    add("frontsSettle", own * slices, fronts::Stage{first, first + own, slices});
  }
  add("frontsFinish", tiles, list.input(1), list.output());
}

/// After the table, the workspace has each update's cell, their order and the sort's scratch.
void addLaunches(LaunchList &list, const ScatterKernel &kernel, std::string_view way) {
  const size_t indices = kernel.indexCount();
  scatter::Targets targets{.maskAddress = list.input(1 + indices),
                           .indices = static_cast<uint32_t>(indices),
                           .count = static_cast<uint32_t>(kernel.updates),
                           .cells = static_cast<uint32_t>(kernel.cells)};
  for (size_t axis = 0; axis < indices; ++axis)
    targets.indexAddress[axis] = list.input(1 + axis);
  std::ranges::copy(kernel.laterExtents, targets.extent + 1);
  const auto width = static_cast<uint32_t>(kernel.width);
  auto add = [&](const char *entry, uint64_t threads, const auto &...values) {
    list.add(embedded::scatterPtx(), entry, divideRoundingUp(threads, scatter::threads),
             scatter::threads, targets, values...);
  };
  if (kernel.commutes())
    return add("scatterInAnyOrder", kernel.updates * width, width,
               uint32_t{kernel.element == ScatterKernel::I64}, static_cast<uint32_t>(kernel.update),
               list.input(0), list.output());
  const uint64_t cells = list.buffers.workspace + radixTableBytes(kernel.updates),
                 order = cells + sizeof(uint32_t) * kernel.updates;
  add("scatterFindCells", kernel.updates, cells);
  Sorter(list, queryOf(cells, kernel.updates, kernel.updates),
         order + sizeof(uint32_t) * kernel.updates)
      .sort(way, order);
  add("scatterInOrder", kernel.updates * width, width, static_cast<uint32_t>(kernel.element),
      static_cast<uint32_t>(kernel.update), cells, order, list.input(0), list.output());
}

/// The sort that it makes, if any.
std::optional<TopKKernel> sortOf(const LibraryKernel &kernel) {
  const auto *scatter = std::get_if<ScatterKernel>(&kernel);
  if (scatter && !scatter->commutes())
    return TopKKernel{scatter->updates, scatter->updates};
  return asTopK(kernel);
}

} // namespace

std::vector<std::string> libraryWaysOf(const LibraryKernel &kernel) {
  const std::optional<TopKKernel> sort = sortOf(kernel);
  return sort ? waysToSort(sort->scores, sort->k) : std::vector<std::string>{""};
}

uint64_t workspaceBytesOf(const LibraryKernel &kernel) {
  const std::optional<TopKKernel> sort = sortOf(kernel);
  if (!sort)
    return 0;
  return radixTableBytes(sort->scores) +
         (asTopK(kernel) ? 0 : 2 * sizeof(uint32_t) * sort->scores + sort->scratchBytes());
}

std::string describeOnCuda(const LibraryKernel &kernel) {
  const size_t launches = libraryLaunchesOf(kernel).size();
  const std::string way = libraryWaysOf(kernel).front();
  std::string text = way == "count" ? "ranks each score by counting"
                     : way == "merge"
                         ? "sorts tiles and merges them with the prefix that is in order"
                         : "a radix sort, merged with the prefix that is in order";
  if (const auto *fronts = std::get_if<FrontsKernel>(&kernel))
    text = fronts->objectives <= 2 ? "a block sweeps over tiles with a binary search"
                                   : "blocks compare tiles of points, and the last settles them";
  if (const auto *scatter = std::get_if<ScatterKernel>(&kernel))
    text = scatter->commutes() ? "a thread makes each update of each element"
                               : "sorts the updates, and a thread makes those of each element";
  return fmt::format("{}, in {} launch{}", text, launches, launches == 1 ? "" : "es");
}

std::vector<LibraryLaunch> libraryLaunchesOf(const LibraryKernel &kernel, std::string way,
                                             const DeviceBuffers &buffers) {
  if (way.empty())
    way = libraryWaysOf(kernel).front();
  LaunchList list{buffers};
  std::visit([&](const auto &each) { addLaunches(list, each, way); }, kernel);
  return std::move(list.launches);
}

} // namespace evoc::cuda
