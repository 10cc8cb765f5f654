// An array as a binary file stores it, and its conversion to a tensor.
#ifndef EVOC_RUNTIME_INPUTS_STOREDARRAY_H
#define EVOC_RUNTIME_INPUTS_STOREDARRAY_H

#include "runtime/inputs/Input.h"

namespace evoc::inputs {

struct StoredType {
  enum class Kind { Float, BrainFloat, Signed, Unsigned, Bool };
  Kind kind;
  /// 1, 2, 4 or 8; or 16 for a long double.
  int sizeBytes;
  bool isBigEndian = false;
};

struct StoredArray {
  StoredType type;
  /// No size is negative.
  std::vector<int64_t> shape;
  bool isColumnMajor = false;
  std::string_view data;
};

/// Checks that `data` is as long as the shape says before it allocates anything.
Expected<Tensor> convertArray(const StoredArray &array, const InputRequest &request);

/// Up to 8 bytes as a little-endian number.
uint64_t loadLittleEndian(std::string_view bytes);

} // namespace evoc::inputs

#endif
