// Small things that the tests of input files share.
#ifndef EVOC_TESTS_INPUTS_HELPERS_H
#define EVOC_TESTS_INPUTS_HELPERS_H

#include "runtime/inputs/Input.h"
#include "tests/runtime/Helpers.h"

namespace evoc::test {

inline constexpr std::optional<int64_t> anySize;
inline const InputRequest anyMatrix{"m", ElementType::F64, {anySize, anySize}};
inline const InputRequest anyVector{"v", ElementType::F64, {anySize}};

inline std::string sample(const std::string &name) {
  return EVOC_SOURCE_DIR "/tests/inputs/samples/" + name;
}

template <class T> std::string bytesOf(const std::vector<T> &values) {
  return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T)};
}

inline std::string npy(std::string_view dtype, std::string_view shape, std::string_view data,
                       bool isFortran = false, char version = 1) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n",
                                   dtype, isFortran ? "True" : "False", shape);
  std::string length = bytesOf<uint64_t>({header.size()}).substr(0, version == 1 ? 2 : 4);
  return std::string("\x93NUMPY") + version + '\0' + length + header + std::string(data);
}

template <class T = double>
testing::AssertionResult holds(const Expected<Tensor> &tensor, const std::vector<int64_t> &shape,
                               const std::vector<T> &values) {
  if (!tensor)
    return succeeds(tensor);
  std::vector<T> found = valuesOf<T>(tensor->data);
  return testing::AssertionResult(tensor->type.shape == shape && found == values)
         << "it is " << tensor->type.toString() << ' ' << testing::PrintToString(found);
}

} // namespace evoc::test

#endif
