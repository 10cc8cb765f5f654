// Turns a number from a file into an element, or says why it cannot be one.
#ifndef EVOC_RUNTIME_INPUTS_ELEMENTS_H
#define EVOC_RUNTIME_INPUTS_ELEMENTS_H

#include "runtime/support/Error.h"
#include "runtime/support/Tensor.h"

#include <limits>

namespace evoc::inputs {

/// Holds every double and every 64-bit integer, so that a value is rounded only when it is stored.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

bool isFloat(ElementType type);

/// Writes one element. A float is rounded to nearest, ties to even; an integer or a bool must be
/// exact. The error completes a sentence that begins with the value.
Expected<void> storeElement(Exact value, ElementType type, std::byte *element);

} // namespace evoc::inputs

#endif
