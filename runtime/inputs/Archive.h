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

  /// At least one.
  std::vector<std::string> names;
  /// `index` follows `names`.
  std::function<Expected<Tensor>(size_t index, const Convert &)> read;
  /// How many of the last names are further names of earlier arrays.
  size_t aliasCount = 0;
};

/// Makes its arrays the fields of a record, as readRecordInput. The error gives only the cause.
Expected<std::vector<InputField>> readFields(const Archive &archive, std::string_view prefix,
                                             ElementType real);

} // namespace evoc::inputs

#endif
