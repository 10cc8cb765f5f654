// Names and other text from a file, as they appear in messages.
#ifndef EVOC_RUNTIME_INPUTS_NAMES_H
#define EVOC_RUNTIME_INPUTS_NAMES_H

#include "runtime/support/Error.h"

#include <span>
#include <string_view>

namespace evoc::inputs {

/// In quotes, cut short if it is long, and with control characters escaped.
std::string quote(std::string_view text);

/// The first few, in quotes.
std::string listNames(std::span<const std::string> names);

/// Of ASCII letters.
bool equalIgnoringCase(std::string_view a, std::string_view b);

/// The position of `wanted` among `names`, which are those of a `kind` such as "array" or
/// "column". The error lists them, and suggests the nearest.
Expected<size_t> findName(std::span<const std::string> names, std::string_view wanted,
                          std::string_view kind);

} // namespace evoc::inputs

#endif
