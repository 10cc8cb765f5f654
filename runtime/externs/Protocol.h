// The lines that a command reads and prints. docs/extern.md describes them.
#ifndef EVOC_RUNTIME_EXTERNS_PROTOCOL_H
#define EVOC_RUNTIME_EXTERNS_PROTOCOL_H

#include "runtime/executor/ExternHandler.h"

#include <span>

namespace evoc {

/// The elements of a row. A float reads back exactly in 32 bits and in 64; a bool is 0 or 1.
std::vector<std::string> formatRow(const TensorType &type, const std::byte *row);

/// Empty for a line that is blank or a comment.
std::vector<std::string_view> splitAnswer(std::string_view line);

/// Nothing unless every word is a number.
std::optional<std::vector<double>> parseScores(std::span<const std::string_view> words);

} // namespace evoc

#endif
