// Converts between bits and values of f16 and bf16.
#include "runtime/support/NarrowFloats.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace evoc {

float widenStored(ElementType type, uint16_t bits) {
  if (type == ElementType::BF16)
    return std::bit_cast<float>(uint32_t{bits} << 16);
  const int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
  float magnitude = fraction == 0 ? INFINITY : NAN;
  if (exponent < 0x1f)
    magnitude = std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 0x400),
                           std::max(exponent, 1) - 25);
  return bits >> 15 ? -magnitude : magnitude;
}

uint16_t narrowForStorage(ElementType type, double value) {
  const int fractionBits = type == ElementType::F16 ? 10 : 7;
  const int leastExponent = type == ElementType::F16 ? -14 : -126;
  const int infinity = 0x7fff >> fractionBits << fractionBits;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value))
    return infinity | 1 << (fractionBits - 1);
  if (std::isinf(value) || value == 0)
    return sign | (value == 0 ? 0 : infinity);

  const int exponent = std::max(std::ilogb(value), leastExponent);
  const double units = std::ldexp(std::abs(value), fractionBits - exponent);
  int rounded = static_cast<int>(units);
  if (units - rounded > 0.5 || (units - rounded == 0.5 && rounded % 2 == 1))
    ++rounded;
  // The leading one, and any carry from rounding, add to the exponent.
  return sign | std::min(((exponent - leastExponent) << fractionBits) + rounded, infinity);
}

} // namespace evoc
