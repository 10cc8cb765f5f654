#include "compiler/reference/Array.h"

#include <cstring>

using namespace mlir;

namespace evoc::reference {

ElementType toElementType(Type element) {
  if (isFloat(element))
    return element.isF32() ? ElementType::F32 : ElementType::F64;
  if (isStorage(element))
    return element.isF16() ? ElementType::F16 : ElementType::BF16;
  if (element.isInteger(1))
    return ElementType::Bool;
  return element.isInteger(64) ? ElementType::I64 : ElementType::I32;
}

TensorType toTensorType(Type shaped) {
  auto type = cast<ShapedType>(shaped);
  return {toElementType(type.getElementType()), type.getShape().vec()};
}

Array toArray(DenseElementsAttr attribute) {
  Array array;
  if (isa<FloatType>(attribute.getElementType()))
    for (const APFloat &value : attribute.getValues<APFloat>())
      array.push_back({value.bitcastToAPInt().getZExtValue()});
  else
    for (const APInt &value : attribute.getValues<APInt>())
      array.push_back({value.getZExtValue()});
  return array;
}

Array toArray(const Tensor &tensor) {
  int64_t bytes = sizeInBytes(tensor.type.element);
  Array array(tensor.type.elementCount());
  for (auto [index, element] : llvm::enumerate(array))
    std::memcpy(&element.bits, &tensor.data[index * bytes], bytes);
  return array;
}

DenseElementsAttr toAttribute(const Array &array, Type shaped) {
  auto type = cast<ShapedType>(shaped);
  unsigned width = type.getElementTypeBitWidth();
  auto bits = llvm::map_to_vector(array, [&](Element each) { return APInt(width, each.bits); });
  auto real = dyn_cast<FloatType>(type.getElementType());
  if (!real)
    return DenseElementsAttr::get(type, bits);
  return DenseElementsAttr::get(type, llvm::map_to_vector(bits, [&](const APInt &each) {
                                  return APFloat(real.getFloatSemantics(), each);
                                }));
}

Tensor toTensor(const Array &array, Type shaped) {
  Tensor tensor{toTensorType(shaped), {}};
  int64_t bytes = sizeInBytes(tensor.type.element);
  tensor.data.resize(tensor.type.bytes());
  for (auto [index, element] : llvm::enumerate(array))
    std::memcpy(&tensor.data[index * bytes], &element.bits, bytes);
  return tensor;
}

} // namespace evoc::reference
