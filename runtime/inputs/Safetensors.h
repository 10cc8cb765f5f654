// Reads one array of a .safetensors file.
#ifndef EVOC_RUNTIME_INPUTS_SAFETENSORS_H
#define EVOC_RUNTIME_INPUTS_SAFETENSORS_H

#include "runtime/inputs/Input.h"

namespace evoc::inputs {

bool isSafetensors(std::string_view bytes);
Expected<Tensor> readSafetensors(std::string_view bytes, std::string_view key,
                                 const InputRequest &request);

} // namespace evoc::inputs

#endif
