// Converts between element types, byte orders and axis orders.
#include "runtime/inputs/StoredArray.h"

#include "runtime/inputs/Elements.h"
#include "runtime/inputs/Shapes.h"
#include "runtime/support/NarrowFloats.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace evoc::inputs {
namespace {

using Kind = StoredType::Kind;

Expected<void> checkSize(const StoredArray &array) {
  constexpr size_t mostAxes = 64;
  constexpr int64_t mostElements = int64_t(1) << 56;
  if (array.shape.size() > mostAxes)
    return badInput("it is damaged: it claims {} axes", array.shape.size());
  // An empty axis does not excuse the others, whose product is taken in many places.
  int64_t count = 1;
  for (int64_t size : array.shape)
    if (__builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count) || count > mostElements)
      return badInput("it is damaged: the shape {} is impossibly large", shapeText(array.shape));
  int64_t neededBytes = std::ranges::count(array.shape, 0) > 0 ? 0 : count * array.type.sizeBytes;
  if (neededBytes != std::ssize(array.data))
    return badInput("it is {}: the shape {} takes {} bytes, and there are {}",
                    neededBytes > std::ssize(array.data) ? "cut short"
                                                         : "damaged, or several arrays in a row",
                    shapeText(array.shape), neededBytes, array.data.size());
  return {};
}

std::optional<ElementType> elementTypeOf(StoredType type) {
  int size = type.sizeBytes;
  if (type.kind == Kind::BrainFloat)
    return ElementType::BF16;
  if (type.kind == Kind::Float && size <= 8)
    return size == 2 ? ElementType::F16 : size == 4 ? ElementType::F32 : ElementType::F64;
  if (type.kind == Kind::Signed && size >= 4)
    return size == 4 ? ElementType::I32 : ElementType::I64;
  return std::nullopt;
}

Exact load(StoredType type, const char *stored) {
  std::array<char, sizeof(Exact)> bytes{};
  std::memcpy(bytes.data(), stored, type.sizeBytes);
  if (type.isBigEndian)
    std::reverse(bytes.begin(), bytes.begin() + type.sizeBytes);
  uint64_t bits = loadLittleEndian({bytes.data(), sizeof bits});
  switch (type.kind) {
  case Kind::Bool:
    return bits != 0;
  case Kind::Unsigned:
    return bits;
  case Kind::Signed: {
    int unusedBits = 64 - 8 * type.sizeBytes;
    return static_cast<int64_t>(bits << unusedBits) >> unusedBits;
  }
  case Kind::BrainFloat:
    return widenStored(ElementType::BF16, bits);
  case Kind::Float:
    break;
  }
  if (type.sizeBytes == 2)
    return widenStored(ElementType::F16, bits);
  if (type.sizeBytes == 4)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return type.sizeBytes == 8 ? std::bit_cast<double>(bits) : std::bit_cast<Exact>(bytes);
}

std::string valueText(Exact value, StoredType type) {
  if (type.kind == Kind::Signed || type.kind == Kind::Unsigned || type.sizeBytes > 8)
    return fmt::format("{:.21g}", value);
  return type.sizeBytes == 8 ? fmt::format("{}", static_cast<double>(value))
                             : fmt::format("{}", static_cast<float>(value));
}

} // namespace

uint64_t loadLittleEndian(std::string_view bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

Expected<Tensor> convertArray(const StoredArray &array, const InputRequest &request) {
  EVOC_TRY(checkSize(array));
  Expected<Tensor> tensor = allocateFor(array.shape, request);
  EVOC_TRY(tensor);
  std::vector<std::byte> &data = tensor->data;
  if (elementTypeOf(array.type) == request.element && !array.type.isBigEndian &&
      !array.isColumnMajor) {
    std::ranges::copy(std::as_bytes(std::span(array.data)), data.begin());
    return tensor;
  }

  const std::vector<int64_t> &shape = array.shape;
  std::vector<int64_t> index(shape.size());
  for (size_t at = 0, elementBytes = sizeInBytes(request.element); at < data.size();
       at += elementBytes) {
    int64_t position = 0;
    for (size_t i = 0; i < shape.size(); ++i) {
      const size_t axis = array.isColumnMajor ? shape.size() - 1 - i : i;
      position = position * shape[axis] + index[axis];
    }
    Exact value = load(array.type, array.data.data() + position * array.type.sizeBytes);
    if (Expected<void> stored = storeElement(value, request.element, &data[at]); !stored)
      return badInput("the value {}{} {}", valueText(value, array.type),
                      shape.empty() ? "" : " at " + shapeText(index), stored.error().message);
    for (size_t axis = shape.size(); axis > 0 && ++index[axis - 1] == shape[axis - 1]; --axis)
      index[axis - 1] = 0;
  }
  return tensor;
}

} // namespace evoc::inputs
