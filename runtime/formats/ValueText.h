// Values as text that reads back exactly, for CSV, JSON and people.
#ifndef EVOC_RUNTIME_FORMATS_VALUETEXT_H
#define EVOC_RUNTIME_FORMATS_VALUETEXT_H

#include "runtime/Tensor.h"

namespace evoc {

/// A float has the fewest digits that identify it, and always a point or an exponent; or it is nan,
/// inf or -inf. An f16 or a bf16 is written as the f32 of the same value. A bool is true or false.
void appendElement(std::string &text, ElementType type, const std::byte *element);

/// A scalar, or nested arrays. JSON has no numbers for nan, inf and -inf, so they are strings.
void appendJsonValue(std::string &text, const TensorType &type, const std::byte *data);

/// Quoted and escaped. Bytes that are not UTF-8 become U+FFFD.
std::string jsonString(std::string_view text);

/// Appends `"name":`, after a comma unless it is the first member of the object that `text` ends
/// in.
void appendJsonKey(std::string &text, std::string_view name);

} // namespace evoc

#endif
