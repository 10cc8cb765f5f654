// Holds the shape found in a file against the one that the program declares.
#ifndef EVOC_RUNTIME_INPUTS_SHAPES_H
#define EVOC_RUNTIME_INPUTS_SHAPES_H

#include "runtime/inputs/Input.h"

#include <span>

namespace evoc::inputs {

/// "[3, 2]"
std::string shapeText(std::span<const int64_t> shape);

/// A zeroed tensor of the requested type, for the values of an array of shape `found`. A vector
/// accepts a single row or column, and a scalar a single value.
Expected<Tensor> allocateFor(std::span<const int64_t> found, const InputRequest &request);

} // namespace evoc::inputs

#endif
