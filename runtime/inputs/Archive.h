// A file that holds several named arrays.
#ifndef EVOC_RUNTIME_INPUTS_ARCHIVE_H
#define EVOC_RUNTIME_INPUTS_ARCHIVE_H

#include "runtime/inputs/StoredArray.h"

#include <functional>

namespace evoc::inputs {

/// It borrows the file's bytes.
struct Archive {
  /// The array lasts only for the call.
  using Convert = std::function<Expected<Tensor>(const StoredArray &)>;

  std::vector<std::string> names;
  /// `index` follows `names`.
  std::function<Expected<Tensor>(size_t index, const Convert &)> read;
  /// How many of the last names are further names of earlier arrays.
  size_t aliasCount = 0;
};

} // namespace evoc::inputs

#endif
