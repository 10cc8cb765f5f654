// Reads a table of numbers from text, as people and spreadsheets write it.
#ifndef EVOC_RUNTIME_INPUTS_TABLE_H
#define EVOC_RUNTIME_INPUTS_TABLE_H

#include "runtime/inputs/Input.h"

namespace evoc::inputs {

/// `key` is empty, or names columns of the header: "x,y".
Expected<Tensor> readTable(std::string_view bytes, std::string_view key,
                           const InputRequest &request);

} // namespace evoc::inputs

#endif
