// Text tables.
#include "runtime/inputs/Table.h"

namespace evoc::inputs {

Expected<Tensor> readTable(std::string_view, std::string_view, const InputRequest &) {
  return badInput("it is not a .npy, .npz or .safetensors file");
}

} // namespace evoc::inputs
