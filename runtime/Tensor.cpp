#include "runtime/Tensor.h"

#include <fmt/format.h>

#include <functional>
#include <numeric>

namespace evoc {

int64_t sizeInBytes(ElementType type) {
  switch (type) {
  case ElementType::F32:
  case ElementType::I32:
    return 4;
  case ElementType::I64:
  case ElementType::F64:
    return 8;
  case ElementType::F16:
  case ElementType::BF16:
    return 2;
  case ElementType::Bool:
    break;
  }
  return 1;
}

std::string_view nameOf(ElementType type) {
  switch (type) {
  case ElementType::F32:
    return "f32";
  case ElementType::I32:
    return "int";
  case ElementType::I64:
    return "i64";
  case ElementType::F64:
    return "f64";
  case ElementType::F16:
    return "f16";
  case ElementType::BF16:
    return "bf16";
  case ElementType::Bool:
    break;
  }
  return "bool";
}

int64_t TensorType::elementCount() const {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

std::string TensorType::toString() const {
  if (shape.empty())
    return std::string(nameOf(element));
  return fmt::format("{}[{}]", nameOf(element), fmt::join(shape, ", "));
}

} // namespace evoc
