// Compares shapes, and words a mismatch.
#include "runtime/inputs/Shapes.h"

#include "runtime/support/FileBytes.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace evoc::inputs {
namespace {

bool fits(std::span<const int64_t> shape, const InputRequest &request) {
  return std::ranges::equal(shape, request.shape, [](int64_t size, std::optional<int64_t> wanted) {
    return size == wanted.value_or(size);
  });
}

std::string describe(const InputRequest &request) {
  if (request.shape.empty())
    return "a single value";
  std::vector<std::string> sizes;
  for (std::optional<int64_t> size : request.shape)
    sizes.push_back(size ? std::to_string(*size) : "any");
  return fmt::format("[{}]", fmt::join(sizes, ", "));
}

} // namespace

std::string shapeText(std::span<const int64_t> shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

Expected<Tensor> allocateFor(std::span<const int64_t> found, const InputRequest &request) {
  std::vector<int64_t> shape(found.begin(), found.end());
  if (request.shape.size() <= 1) {
    std::erase(shape, 1);
    if (shape.size() < request.shape.size())
      shape.push_back(1);
  }
  if (!fits(shape, request)) {
    bool isTransposed = shape.size() == 2 && fits(std::vector{shape[1], shape[0]}, request);
    return badInput("its shape is {}, and the program needs {}{}", shapeText(found),
                    describe(request), isTransposed ? "; are rows and columns swapped?" : "");
  }
  Tensor tensor{{request.element, std::move(shape)}, {}};
  EVOC_TRY(checkFitsInMemory(tensor.type.bytes()));
  tensor.data.resize(tensor.type.bytes());
  return tensor;
}

} // namespace evoc::inputs
