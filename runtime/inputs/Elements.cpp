// Rounding and range checks for each element type.
#include "runtime/inputs/Elements.h"

#include "runtime/support/NarrowFloats.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace evoc::inputs {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T> Expected<void> store(T value, std::byte *element) {
  std::memcpy(element, &value, sizeof value);
  return {};
}

tl::unexpected<Error> tooLarge(ElementType type) {
  return badInput("is too large for {}", nameOf(type));
}

Expected<void> storeHalf(Exact value, ElementType type, std::byte *element) {
  // An odd double is no tie, so going through it rounds only once.
  auto odd = static_cast<double>(value);
  if ((std::bit_cast<uint64_t>(odd) & 1) == 0)
    odd = std::nexttoward(odd, value);
  const uint16_t bits = narrowForStorage(type, odd) | (std::signbit(value) ? 0x8000 : 0);
  if (std::isfinite(value) && std::isinf(widenStored(type, bits)))
    return tooLarge(type);
  return store(bits, element);
}

template <class T> Expected<void> storeFloat(Exact value, ElementType type, std::byte *element) {
  T rounded = static_cast<T>(value);
  if (std::isinf(rounded) && std::isfinite(value))
    return tooLarge(type);
  return store(rounded, element);
}

template <class T> Expected<void> storeInteger(Exact value, ElementType type, std::byte *element) {
  constexpr T least = std::numeric_limits<T>::min(), most = std::numeric_limits<T>::max();
  if (value < least || value > most)
    return badInput("is outside the range of {}, {} to {}", nameOf(type), least, most);
  if (std::isnan(value) || static_cast<T>(value) != value)
    return badInput("is not a whole number, and the input is declared {}", nameOf(type));
  return store(static_cast<T>(value), element);
}

} // namespace

bool isFloat(ElementType type) {
  return type != ElementType::I32 && type != ElementType::I64 && type != ElementType::Bool;
}

Expected<void> storeElement(Exact value, ElementType type, std::byte *element) {
  switch (type) {
  case ElementType::F32:
    return storeFloat<float>(value, type, element);
  case ElementType::F64:
    return storeFloat<double>(value, type, element);
  case ElementType::F16:
  case ElementType::BF16:
    return storeHalf(value, type, element);
  case ElementType::I32:
    return storeInteger<int32_t>(value, type, element);
  case ElementType::I64:
    return storeInteger<int64_t>(value, type, element);
  case ElementType::Bool:
    break;
  }
  if (value != 0 && value != 1)
    return badInput("is not 0, 1, true or false, and the input is declared bool");
  return store<uint8_t>(value == 1, element);
}

} // namespace evoc::inputs
