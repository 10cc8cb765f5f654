// Writes a --save file: NumPy's archive of named arrays.
#ifndef EVOC_RUNTIME_FORMATS_NPZ_H
#define EVOC_RUNTIME_FORMATS_NPZ_H

#include "runtime/support/Error.h"
#include "runtime/support/Tensor.h"

namespace evoc {

struct NamedTensor {
  std::string name;
  Tensor value;
};

/// What comes before the data in a .npy file. A bf16 is given as its 16 bits.
std::string npyHeader(const TensorType &type);

/// NaNs are canonicalised, so equal runs give equal files, and bf16 is widened to f32. A failure
/// leaves `path` as it was.
Expected<void> writeNpz(std::vector<NamedTensor> arrays, const std::string &path);

} // namespace evoc

#endif
