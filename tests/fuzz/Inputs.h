// What the fuzzers of input files share.
#ifndef EVOC_TESTS_FUZZ_INPUTS_H
#define EVOC_TESTS_FUZZ_INPUTS_H

#include "runtime/inputs/Input.h"

#include <cassert>
#include <initializer_list>

namespace evoc::test {

/// Reads the bytes under each key and at each rank, and checks what readInput promises. The length
/// picks the element type, which leaves ordinary files fit to be seeds.
inline void decodeEveryWay(std::string_view bytes, std::initializer_list<std::string_view> keys) {
  using enum ElementType;
  constexpr ElementType types[] = {F32, I32, I64, Bool, F64, F16, BF16};
  InputRequest request{"fuzzed", types[bytes.size() % std::size(types)], {}};
  for (std::string_view key : keys)
    for (size_t rank = 0; rank <= 3; ++rank) {
      request.shape.assign(rank, std::nullopt);
      if (Expected<Tensor> tensor = decodeInput(bytes, key, request)) {
        assert(tensor->type.element == request.element && tensor->type.shape.size() == rank);
        assert(tensor->type.bytes() == std::ssize(tensor->data));
      } else {
        assert(tensor.error().kind == Error::Kind::BadInput);
        assert(tensor.error().message.find('\n') == std::string::npos);
      }
    }
}

} // namespace evoc::test

#endif
