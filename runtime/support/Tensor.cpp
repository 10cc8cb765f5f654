#include "runtime/support/Tensor.h"

#include "runtime/support/NarrowFloats.h"

#include <fmt/ranges.h>

#include <cstring>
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

std::optional<ElementType> elementTypeNamed(std::string_view name) {
  using enum ElementType;
  for (ElementType type : {F32, I32, I64, Bool, F64, F16, BF16})
    if (nameOf(type) == name)
      return type;
  return std::nullopt;
}

double Tensor::numberAt(int64_t position) const {
  auto load = [&]<class T>(T value) {
    std::memcpy(&value, &data[position * sizeof value], sizeof value);
    return value;
  };
  switch (type.element) {
  case ElementType::F32:
    return load(float{});
  case ElementType::F64:
    return load(double{});
  case ElementType::I32:
    return load(int32_t{});
  case ElementType::I64:
    return static_cast<double>(load(int64_t{}));
  case ElementType::F16:
  case ElementType::BF16:
    return widenStored(type.element, load(uint16_t{}));
  case ElementType::Bool:
    break;
  }
  return load(uint8_t{});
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
