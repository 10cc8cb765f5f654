#include "runtime/plan/LibraryKernels.h"

#include <algorithm>
#include <array>
#include <bit>

namespace evoc {
namespace {

Expected<void> checkHolds(uint64_t bytes, uint64_t leastBytes) {
  if (bytes < leastBytes)
    return badInput("has a buffer that has {} bytes and needs {}", bytes, leastBytes);
  return {};
}

template <class Kernel> using Parameters = std::array<int64_t, sizeof(Kernel) / sizeof(int64_t)>;

template <class Kernel> constexpr size_t leastParameters = Parameters<Kernel>().size();
template <> constexpr size_t leastParameters<ScatterKernel> = ScatterKernel::leastParameters;

template <size_t Row = 0>
Expected<LibraryKernel> findInTable(std::string_view name, std::span<const int64_t> given) {
  if constexpr (Row == std::variant_size_v<LibraryKernel>) {
    return badInput("calls the library kernel '{}', which this evoc does not know", name);
  } else {
    using Kernel = std::variant_alternative_t<Row, LibraryKernel>;
    if (name != Kernel::name)
      return findInTable<Row + 1>(name, given);
    Parameters<Kernel> parameters{};
    if (const size_t needed = std::clamp(given.size(), leastParameters<Kernel>, parameters.size());
        given.size() != needed)
      return badInput("has {} parameters and needs {}", given.size(), needed);
    std::ranges::copy(given, parameters.begin());
    return std::bit_cast<Kernel>(parameters);
  }
}

} // namespace

Expected<void> TopKKernel::validate(const LibrarySizes &sizes) const {
  if (sizes.inputs.empty() || sizes.inputs.size() > maxSegments || sizes.outputs.size() != 1)
    return badInput("takes 1 to {} segments, and has one output", maxSegments);
  if (k < 1 || k > scores || scores > INT32_MAX)
    return badInput("cannot take {} of {} scores", k, scores);
  if ((isFloat | largest) & ~1)
    return badInput("has a flag that is neither 0 nor 1");
  uint64_t found = 0;
  for (uint64_t bytes : sizes.inputs) {
    if (bytes % sizeof(int32_t) != 0)
      return badInput("has a segment that ends within a score");
    found += bytes / sizeof(int32_t);
  }
  if (std::cmp_not_equal(found, scores))
    return badInput("has segments of {} scores, not of {}", found, scores);
  return checkHolds(sizes.outputs[0], k * sizeof(int32_t));
}

Expected<void> WideTopKKernel::validate(const LibrarySizes &sizes) const {
  if (sizes.inputs.size() != 1 || sizes.outputs.size() != 1)
    return badInput("takes one input, and has one output");
  if (k < 1 || k > scores || scores > INT32_MAX)
    return badInput("cannot take {} of {} scores", k, scores);
  EVOC_TRY(checkHolds(sizes.inputs[0], scores * sizeof(int64_t)));
  return checkHolds(sizes.outputs[0], k * sizeof(int32_t));
}

Expected<void> FrontsKernel::validate(const LibrarySizes &sizes) const {
  if (sizes.inputs.size() != 2 || sizes.outputs.size() != 1)
    return badInput("takes two inputs, and has one output");
  if (objectives < 1 || enough < 1 || enough > points || std::max(points, objectives) > INT32_MAX)
    return badInput("has impossible sizes");
  const uint64_t rowBytes = points * sizeof(int32_t);
  EVOC_TRY(checkHolds(sizes.inputs[0], objectives * rowBytes));
  EVOC_TRY(checkHolds(sizes.inputs[1], rowBytes));
  return checkHolds(sizes.outputs[0], rowBytes);
}

Expected<void> ScatterKernel::validate(const LibrarySizes &sizes) const {
  const size_t leastInputs = 1 + indexCount();
  if (sizes.inputs.size() < leastInputs || sizes.inputs.size() > leastInputs + 1 ||
      sizes.outputs.size() != 1)
    return badInput("takes {} or {} inputs, and has one output", leastInputs, leastInputs + 1);
  if (std::min({updates, cells, width}) < 1 || std::max(updates, cells) > INT32_MAX ||
      std::max(width, std::ranges::max(laterExtents)) > INT32_MAX || groups < 0 ||
      (groups > 0 && updates % groups != 0) || std::max(updates, cells) * width > INT64_MAX / 8)
    return badInput("has impossible sizes");
  if (element < F32 || element > Half || update < Set || update > (element >= Bool ? Set : Min))
    return badInput("has an update that its elements cannot take");
  const uint64_t rowBytes = width * elementBytes();
  EVOC_TRY(checkHolds(sizes.inputs[0], updates * rowBytes));
  for (size_t input = 1; input < leastInputs; ++input)
    EVOC_TRY(checkHolds(sizes.inputs[input], updates * sizeof(int32_t)));
  EVOC_TRY(checkHolds(sizes.inputs.back(), updates));
  return checkHolds(sizes.outputs[0], cells * rowBytes);
}

Expected<LibraryKernel> findLibraryKernel(std::string_view name,
                                          std::span<const int64_t> parameters) {
  return findInTable(name, parameters);
}

Expected<void> validateSizes(const LibraryKernel &kernel, const LibrarySizes &sizes) {
  EVOC_TRY(std::visit([&](const auto &each) { return each.validate(sizes); }, kernel));
  return checkHolds(sizes.scratch, scratchBytesOf(kernel));
}

std::optional<TopKKernel> asTopK(const LibraryKernel &kernel) {
  if (const auto *wide = std::get_if<WideTopKKernel>(&kernel))
    return TopKKernel{wide->scores, wide->k, /*isFloat=*/0, /*largest=*/0};
  const auto *narrow = std::get_if<TopKKernel>(&kernel);
  return narrow ? std::optional(*narrow) : std::nullopt;
}

std::string_view nameOf(const LibraryKernel &kernel) {
  return std::visit([]<class Kernel>(const Kernel &) { return Kernel::name; }, kernel);
}

std::vector<int64_t> parametersOf(const LibraryKernel &kernel) {
  auto list = []<class Kernel>(const Kernel &each) {
    const auto parameters = std::bit_cast<Parameters<Kernel>>(each);
    std::vector kept(parameters.begin(), parameters.end());
    while (kept.size() > leastParameters<Kernel> && kept.back() == 0)
      kept.pop_back();
    return kept;
  };
  return std::visit(list, kernel);
}

uint64_t scratchBytesOf(const LibraryKernel &kernel) {
  return std::visit([](const auto &each) { return each.scratchBytes(); }, kernel);
}

uint64_t alignmentBytesOf(const LibraryKernel &kernel) {
  return std::visit([]<class Kernel>(const Kernel &) { return Kernel::alignmentBytes; }, kernel);
}

} // namespace evoc
