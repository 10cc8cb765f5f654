// Rounding and range checks for each element type.
#include "runtime/inputs/Elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace evoc::inputs {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The layout of a 16-bit float.
struct HalfFormat {
  int fractionBits, leastExponent;

  explicit HalfFormat(ElementType type)
      : fractionBits(type == ElementType::F16 ? 10 : 7),
        leastExponent(type == ElementType::F16 ? -14 : -126) {}
  int infinity() const { return 0x7fff >> fractionBits << fractionBits; }
};
constexpr int halfSign = 0x8000;

/// Without the sign. At least `format.infinity()` if the value overflows.
int roundToHalf(Exact magnitude, HalfFormat format) {
  if (std::isnan(magnitude))
    return format.infinity() | 1 << (format.fractionBits - 1);
  if (std::isinf(magnitude))
    return format.infinity();
  int exponent = std::max(std::ilogb(magnitude), format.leastExponent);
  int significand = std::lrint(std::ldexp(magnitude, format.fractionBits - exponent));
  // The leading bit of the significand, and any carry from rounding, add to the exponent.
  return ((exponent - format.leastExponent) << format.fractionBits) + significand;
}

template <class T> Expected<void> store(T value, std::byte *element) {
  std::memcpy(element, &value, sizeof value);
  return {};
}

tl::unexpected<Error> tooLarge(ElementType type) {
  return badInput("is too large for {}", nameOf(type));
}

Expected<void> storeHalf(Exact value, ElementType type, std::byte *element) {
  HalfFormat format(type);
  int bits = roundToHalf(std::abs(value), format);
  if (std::isfinite(value) && bits >= format.infinity())
    return tooLarge(type);
  return store<uint16_t>(bits | (std::signbit(value) ? halfSign : 0), element);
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

Exact widenHalf(ElementType type, uint16_t bits) {
  HalfFormat format(type);
  int magnitudeBits = bits & ~halfSign;
  int steps = std::max((magnitudeBits >> format.fractionBits) - 1, 0);
  double magnitude = std::ldexp(magnitudeBits - (steps << format.fractionBits),
                                format.leastExponent + steps - format.fractionBits);
  if (magnitudeBits >= format.infinity())
    magnitude = magnitudeBits == format.infinity() ? INFINITY : NAN;
  return bits & halfSign ? -magnitude : magnitude;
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
