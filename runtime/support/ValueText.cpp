#include "runtime/support/ValueText.h"

#include "runtime/support/Host.h"
#include "runtime/support/NarrowFloats.h"
#include "runtime/support/ParseNumber.h"

#include <cmath>
#include <cstring>

namespace evoc {
namespace {

template <class T> T load(const std::byte *element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

template <class Float> void appendFloat(std::string &text, Float value) {
  // Where denormals count as zero, they would be printed as zero.
  StandardFloatModes modes;
  if (std::isnan(value)) {
    text += "nan";
    return;
  }
  const size_t start = text.size();
  fmt::format_to(std::back_inserter(text), "{}", value);
  // Most readers parse a double and then narrow it. For 7.038531e-26 the two roundings give the
  // neighbour of the value that one rounding gives.
  if (std::is_same_v<Float, float> &&
      static_cast<Float>(*parseNumber<double>(std::string_view(text).substr(start))) != value) {
    text.resize(start);
    fmt::format_to(std::back_inserter(text), "{:.9g}", value);
  }
  if (std::isfinite(value) && text.find_first_of(".e", start) == std::string::npos)
    text += ".0";
}

} // namespace

void appendElement(std::string &text, ElementType type, const std::byte *element) {
  switch (type) {
  case ElementType::F32:
    appendFloat(text, load<float>(element));
    break;
  case ElementType::F64:
    appendFloat(text, load<double>(element));
    break;
  case ElementType::F16:
  case ElementType::BF16:
    appendFloat(text, widenStored(type, load<uint16_t>(element)));
    break;
  case ElementType::I32:
    text += std::to_string(load<int32_t>(element));
    break;
  case ElementType::I64:
    text += std::to_string(load<int64_t>(element));
    break;
  case ElementType::Bool:
    text += load<uint8_t>(element) != 0 ? "true" : "false";
    break;
  }
}

} // namespace evoc
