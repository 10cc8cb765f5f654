#include "compiler/codegen/Bindings.h"

#include "compiler/Graph.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc {

Binding bindBuffer(Value value, const ProgramInfo &info) {
  BufferOp buffer = bufferOf(value);
  Binding binding{.bytes = static_cast<uint64_t>(buffer.getBytes()),
                  .rowBytes = static_cast<uint64_t>(buffer.getRowBytes())};
  if (buffer.getKind() == BufferKind::Track) {
    binding.space = Binding::Space::TrackSlot;
    binding.offsetBytes.fill(trackOffsetBytes(info, *buffer.getNumber()));
    return binding;
  }
  for (int parity : {0, 1})
    binding.offsetBytes[parity] = offsetBytesOf(value, parity);
  return binding;
}

} // namespace evoc
