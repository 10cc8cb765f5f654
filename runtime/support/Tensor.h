// Typed arrays on the host: parameters, states and tracked values as they enter and leave a run.
#ifndef EVOC_RUNTIME_SUPPORT_TENSOR_H
#define EVOC_RUNTIME_SUPPORT_TENSOR_H

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace evoc {

/// A bool takes one byte, 0 or 1. F16 is IEEE binary16, and BF16 the upper half of an F32.
enum class ElementType { F32, I32, I64, Bool, F64, F16, BF16 };

int64_t sizeInBytes(ElementType type);
/// The name in Evo: "f32", "int", "i64", "bool", "f64", "f16" or "bf16".
std::string_view nameOf(ElementType type);
std::optional<ElementType> elementTypeNamed(std::string_view name);

struct TensorType {
  ElementType element = ElementType::F32;
  /// Empty for a scalar.
  std::vector<int64_t> shape;

  int64_t elementCount() const;
  int64_t bytes() const { return elementCount() * sizeInBytes(element); }
  /// As in Evo: "f32[4096, 128]", or "f32" for a scalar.
  std::string toString() const;
  bool operator==(const TensorType &) const = default;
};

/// Row-major and little-endian.
struct Tensor {
  TensorType type;
  std::vector<std::byte> data;

  /// The element at a row-major position. A bool is 0 or 1, and a large i64 is rounded.
  double numberAt(int64_t position) const;
};

} // namespace evoc

#endif
