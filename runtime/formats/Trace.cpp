// Formats a trace. Names have no commas or quotes, so no cell needs quoting.
#include "runtime/formats/Trace.h"

#include "runtime/support/ValueText.h"

namespace evoc {
namespace {

void appendColumns(std::string &text, const std::string &name, std::span<const int64_t> shape) {
  if (shape.empty()) {
    text += ',' + name;
    return;
  }
  for (int64_t i = 0; i < shape.front(); ++i)
    appendColumns(text, name + '[' + std::to_string(i) + ']', shape.subspan(1));
}

} // namespace

std::string traceHeader(const ProgramInfo &program) {
  std::string text = "generation";
  for (const TrackInfo &track : program.tracks)
    appendColumns(text, track.name, track.type.shape);
  return text + '\n';
}

void appendTraceRow(std::string &text, uint32_t generation, std::span<const Tensor> tracks) {
  text += std::to_string(generation);
  for (const Tensor &track : tracks) {
    const ElementType type = track.type.element;
    for (int64_t offset = 0, end = track.type.bytes(); offset < end; offset += sizeInBytes(type)) {
      const std::byte *element = &track.data[offset];
      text += ',';
      // As a number, so that the whole table loads as numbers.
      if (type == ElementType::Bool)
        text += *element == std::byte{0} ? '0' : '1';
      else
        appendElement(text, type, element);
    }
  }
  text += '\n';
}

} // namespace evoc
