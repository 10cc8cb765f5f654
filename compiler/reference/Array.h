// Tensors as the interpreter holds them, and their conversions.
#ifndef EVOC_COMPILER_REFERENCE_ARRAY_H
#define EVOC_COMPILER_REFERENCE_ARRAY_H

#include "dialects/evo/EvoOps.h"
#include "runtime/support/Tensor.h"

#include <bit>

namespace evoc::reference {

/// One element of any type, zero-extended.
struct Element {
  uint64_t bits = 0;

  static Element of(float value) { return {std::bit_cast<uint32_t>(value)}; }
  static Element of(double value) { return {std::bit_cast<uint64_t>(value)}; }
  static Element of(int64_t value) { return {static_cast<uint64_t>(value)}; }
  static Element of(int32_t value) { return {static_cast<uint32_t>(value)}; }
  static Element of(uint32_t value) { return {value}; }
  static Element of(bool value) { return {value}; }

  template <class T> T as() const {
    return std::bit_cast<T>(
        static_cast<std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>(bits));
  }
  int32_t integer() const { return static_cast<int32_t>(word()); }
  uint32_t word() const { return static_cast<uint32_t>(bits); }
  bool isTrue() const { return bits != 0; }
  bool operator==(const Element &) const = default;
};

/// In row-major order. The shape and type are those of the value that it belongs to.
using Array = std::vector<Element>;

ElementType toElementType(mlir::Type element);
TensorType toTensorType(mlir::Type shaped);

Array toArray(mlir::DenseElementsAttr attribute);
Array toArray(const Tensor &tensor);
mlir::DenseElementsAttr toAttribute(const Array &array, mlir::Type shaped);
Tensor toTensor(const Array &array, mlir::Type shaped);

} // namespace evoc::reference

#endif
