// Reads the file behind an `input`: .npy, .npz, .safetensors, TSPLIB or a text table.
#ifndef EVOC_RUNTIME_INPUTS_INPUT_H
#define EVOC_RUNTIME_INPUTS_INPUT_H

#include "runtime/support/Error.h"
#include "runtime/support/Tensor.h"

#include <optional>

namespace evoc {

struct InputRequest {
  std::string name;
  ElementType element;
  /// nullopt: any size.
  std::vector<std::optional<int64_t>> shape;
  /// Where `shape` allows any, the rows that are expected all the same. They may settle a table.
  int64_t expectedRows = 0;
};

/// `source` is FILE or FILE:KEY. The tensor has the element type, the rank and the sizes asked for.
/// Every error is BadInput, and names the input and the file. A pipe can be read only once.
Expected<Tensor> readInput(const std::string &source, const InputRequest &request);

/// What a text table shows besides its values. Other formats leave it empty.
struct TableOutline {
  /// Of the columns that are read, even if their values are then refused.
  std::vector<std::string> names;
  /// The rows in each of the sets that blank lines or comments part.
  std::vector<int64_t> setSizes;
};

/// The same for the contents of a file. `key` may be empty. The error gives only the cause.
Expected<Tensor> decodeInput(std::string_view bytes, std::string_view key,
                             const InputRequest &request, TableOutline *outline = nullptr);

struct InputField {
  /// Such as "0.weight": the array's name after the prefix, with a dot for each level.
  std::string path;
  Tensor value;
};

/// Every array of an .npz or a .safetensors file, for `input name: record`. `source` is FILE or
/// FILE:PREFIX. Floats become `real`. The paths are in order, with numbers by their value.
Expected<std::vector<InputField>> readRecordInput(const std::string &source,
                                                  const std::string &name, ElementType real);

} // namespace evoc

#endif
