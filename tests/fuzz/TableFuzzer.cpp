// Fuzzes the reader of text tables and TSPLIB files, and the choice of a format.
#include "tests/fuzz/Inputs.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view bytes(reinterpret_cast<const char *>(data), size);
  evoc::test::decodeEveryWay(bytes, {"", "x", "y,x", "@2-,empty=nan", "from=2,to=9,decimal=comma"});
  return 0;
}
