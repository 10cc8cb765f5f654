// The table of library kernels: what each takes and gives. cpu/CpuLibrary.cpp and
// cuda/CudaLibrary.cpp say how each runs, and do not compile if they lack one.
#ifndef EVOC_RUNTIME_PLAN_LIBRARYKERNELS_H
#define EVOC_RUNTIME_PLAN_LIBRARYKERNELS_H

#include "runtime/plan/ScatterUpdate.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

namespace evoc {

/// The bytes of each buffer that a library kernel is given.
struct LibrarySizes {
  std::vector<uint64_t> inputs, outputs;
  uint64_t scratch = 0;
};

constexpr uint64_t scratchAlignmentBytes = 8;

/// Writes the indices (int) of the k best scores, best first. Ties go to the lower index, -0 ties
/// with +0, and NaN comes last, also when `largest` is set. The inputs are the scores, f32 or int,
/// as one or more segments that are numbered end to end.
struct TopKKernel {
  static constexpr std::string_view name = "topk";
  static constexpr uint64_t alignmentBytes = 4;
  static constexpr size_t maxSegments = 4;

  int64_t scores, k, isFloat, largest;

  uint64_t scratchBytes() const { return 16 * scores + 256; }
  Expected<void> validate(const LibrarySizes &sizes) const;
};

/// The same for the k smallest of one input of i64, which is what f64 scores are turned into.
struct WideTopKKernel {
  static constexpr std::string_view name = "wide_topk";
  static constexpr uint64_t alignmentBytes = 8;

  int64_t scores, k;

  uint64_t scratchBytes() const { return 20 * scores + 256; }
  Expected<void> validate(const LibrarySizes &sizes) const;
};

/// Writes the number (int) of each point's non-dominated front. Once the fronts so far hold
/// `enough` points, all others get the next number. The inputs are the keys, int[objectives,
/// points]; and an int[points] that sorts the points lexicographically.
struct FrontsKernel {
  static constexpr std::string_view name = "fronts";
  static constexpr uint64_t alignmentBytes = 4;

  int64_t points, objectives, enough;

  uint64_t scratchBytes() const {
    return (points + 256) * (objectives == 3 ? 128 : 12 * objectives + 16);
  }
  Expected<void> validate(const LibrarySizes &sizes) const;
};

/// Applies each of `updates` rows of `width` elements to one of the output's `cells` rows, in order
/// and in place. The inputs are those rows; one or more indices (int) for each; and perhaps a bool
/// for each, which leaves it out if false.
struct ScatterKernel {
  static constexpr std::string_view name = "scatter";
  static constexpr uint64_t alignmentBytes = 8;
  using Element = ScatterCodes::Element;
  // In a template, name these through ScatterCodes, since GCC 12 crashes on them there.
  using enum ScatterCodes::Update;
  using enum ScatterCodes::Element;

  int64_t updates, cells, width, element, update;
  /// Of the axes that the indices after the first go along, and then zeros.
  std::array<int64_t, ScatterCodes::mostIndices - 1> laterExtents;
  /// If above 0, the updates come in so many equal groups, no two of which share a cell.
  int64_t groups;
  /// A bundle may leave out the parameters after so many, which are then 0.
  static constexpr size_t leastParameters = 7;

  size_t indexCount() const {
    return 1 + (std::ranges::find(laterExtents, 0) - laterExtents.begin());
  }
  uint64_t elementBytes() const { return std::array{4, 8, 4, 8, 1, 2}[element]; }
  /// Whether any order of the updates gives the same.
  bool commutes() const { return update != Set && element >= I32; }
  /// Into so many copies of the cells a CPU's threads may make their shares, where that pays.
  int64_t copies() const {
    return commutes() && groups == 0 && updates * width >= 1 << 16
               ? std::min<int64_t>(updates / (8 * cells), 32)
               : 0;
  }
  /// From one to the next, so that no two share a line of the cache.
  uint64_t copyBytes() const { return cells * width * elementBytes() + 128; }
  uint64_t scratchBytes() const { return scratchAlignmentBytes + copies() * copyBytes(); }
  Expected<void> validate(const LibrarySizes &sizes) const;
};

/// The members of each are its parameters, all int64_t. Bundles store its name, and those in order.
using LibraryKernel = std::variant<TopKKernel, WideTopKKernel, FrontsKernel, ScatterKernel>;

/// The errors of these two complete a sentence that begins with the step's name.
Expected<LibraryKernel> findLibraryKernel(std::string_view name,
                                          std::span<const int64_t> parameters);
Expected<void> validateSizes(const LibraryKernel &kernel, const LibrarySizes &sizes);

/// The parameters of a top-k of either width.
std::optional<TopKKernel> asTopK(const LibraryKernel &kernel);

std::string_view nameOf(const LibraryKernel &kernel);
std::vector<int64_t> parametersOf(const LibraryKernel &kernel);
uint64_t scratchBytesOf(const LibraryKernel &kernel);
/// Of its inputs and outputs.
uint64_t alignmentBytesOf(const LibraryKernel &kernel);

} // namespace evoc

#endif
