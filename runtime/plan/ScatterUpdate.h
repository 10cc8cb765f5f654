// What ScatterKernel does to one element, for the kernels of both targets. nvcc reads this too.
#ifndef EVOC_RUNTIME_PLAN_SCATTERUPDATE_H
#define EVOC_RUNTIME_PLAN_SCATTERUPDATE_H

#include "runtime/support/AnyTarget.h"

#include <cstdint>
#include <type_traits>

namespace evoc {

/// Of ScatterKernel's parameters.
struct ScatterCodes {
  /// As evo.scatter has them. Bools and 16-bit floats can only be set.
  enum Update : int64_t { Set, Add, Min };
  enum Element : int64_t { F32, F64, I32, I64, Bool, Half };
  static constexpr int mostIndices = 16;
};

template <class T> EVOC_ON_ANY_TARGET T updated(int64_t update, T old, T given) {
  if (update == ScatterCodes::Set)
    return given;
  if (update == ScatterCodes::Min)
    return given < old || old != old ? given : old; // NOLINT(misc-redundant-expression): NaN.
  if constexpr (std::is_integral_v<T>)
    return static_cast<T>(static_cast<uint64_t>(old) + static_cast<uint64_t>(given));
  else
    return old + given;
}

/// Calls `work` on a value of the type that `element` names.
template <class Work> EVOC_ON_ANY_TARGET void withElementOf(int64_t element, Work work) {
  switch (element) {
  case ScatterCodes::F32:
    return work(float{});
  case ScatterCodes::F64:
    return work(double{});
  case ScatterCodes::I32:
    return work(int32_t{});
  case ScatterCodes::I64:
    return work(int64_t{});
  case ScatterCodes::Half:
    return work(uint16_t{});
  default:
    return work(uint8_t{});
  }
}

} // namespace evoc

#endif
