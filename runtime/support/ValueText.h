// Values as text that reads back exactly, for CSV, JSON and people.
#ifndef EVOC_RUNTIME_SUPPORT_VALUETEXT_H
#define EVOC_RUNTIME_SUPPORT_VALUETEXT_H

#include "runtime/support/Tensor.h"

namespace evoc {

/// A float has the fewest digits that identify it, and always a point or an exponent; or it is nan,
/// inf or -inf. An f16 or a bf16 is written as the f32 of the same value. A bool is true or false.
void appendElement(std::string &text, ElementType type, const std::byte *element);

} // namespace evoc

#endif
