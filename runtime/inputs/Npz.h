// Reads one array of NumPy's .npz archives, compressed or not.
#ifndef EVOC_RUNTIME_INPUTS_NPZ_H
#define EVOC_RUNTIME_INPUTS_NPZ_H

#include "runtime/inputs/Input.h"

namespace evoc::inputs {

bool isZip(std::string_view bytes);
Expected<Tensor> readNpz(std::string_view bytes, std::string_view key, const InputRequest &request);

} // namespace evoc::inputs

#endif
