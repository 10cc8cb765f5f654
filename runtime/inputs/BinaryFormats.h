// Reads NumPy's .npy files, versions 1 to 3; its .npz archives, compressed or not; and safetensors.
#ifndef EVOC_RUNTIME_INPUTS_BINARYFORMATS_H
#define EVOC_RUNTIME_INPUTS_BINARYFORMATS_H

#include "runtime/inputs/Archive.h"

namespace evoc::inputs {

bool isNpy(std::string_view bytes);
Expected<StoredArray> parseNpy(std::string_view bytes);

bool isZip(std::string_view bytes);
Expected<Archive> openNpz(std::string_view bytes);

bool isSafetensors(std::string_view bytes);
Expected<Archive> openSafetensors(std::string_view bytes);

} // namespace evoc::inputs

#endif
