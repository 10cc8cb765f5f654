// Links object files into one image, so that the runtime can run them without a linker or LLVM.
#ifndef EVOC_COMPILER_CODEGEN_CPU_IMAGE_H
#define EVOC_COMPILER_CODEGEN_CPU_IMAGE_H

#include "runtime/support/Error.h"

#include <map>
#include <vector>

namespace evoc::codegen {

/// As CpuCode::image describes it.
struct Image {
  std::vector<std::byte> bytes;
  std::map<std::string, uint64_t> symbolOffsets;
};

/// From the offset in an image at which a line of an object file's table begins, to its number.
using ImageLines = std::map<uint64_t, uint32_t>;

/// `object` is ELF for x86-64 or AArch64, position-independent, read-only and complete in itself.
Expected<ImageLines> linkInto(Image &image, std::string_view object);

} // namespace evoc::codegen

#endif
