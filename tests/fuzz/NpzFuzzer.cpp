// Fuzzes the reader of .npz files.
#include "runtime/inputs/BinaryFormats.h"
#include "tests/fuzz/Inputs.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view bytes(reinterpret_cast<const char *>(data), size);
  if (!evoc::inputs::isZip(bytes))
    return -1; // Keeps other formats out of the corpus.
  evoc::test::decodeEveryWay(bytes, {"", "weight"});
  return 0;
}
