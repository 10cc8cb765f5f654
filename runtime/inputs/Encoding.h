// Brings text in any common encoding to one form.
#ifndef EVOC_RUNTIME_INPUTS_ENCODING_H
#define EVOC_RUNTIME_INPUTS_ENCODING_H

#include "runtime/Error.h"

#include <string_view>

namespace evoc::inputs {

/// UTF-8 with no byte-order mark and '\n' between lines, from UTF-8, UTF-16, UTF-32 or Latin-1.
/// Typographic minus signs and spaces and full-width digits become plain ones. Refuses bytes that
/// are not text.
Expected<std::string> decodeText(std::string_view bytes);

} // namespace evoc::inputs

#endif
