// Conversions of the storage types f16 and bf16, which C++20 lacks.
#ifndef EVOC_RUNTIME_SUPPORT_NARROWFLOATS_H
#define EVOC_RUNTIME_SUPPORT_NARROWFLOATS_H

#include "runtime/support/Tensor.h"

namespace evoc {

/// Exact, but for the payload of a NaN. `type` is F16 or BF16.
float widenStored(ElementType type, uint16_t bits);

/// Rounds once, to the nearest and ties to even. `type` is F16 or BF16.
uint16_t narrowForStorage(ElementType type, double value);

} // namespace evoc

#endif
