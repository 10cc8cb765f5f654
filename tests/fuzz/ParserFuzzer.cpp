// Any bytes give a syntax tree, or a diagnostic that can be printed.
#include "compiler/frontend/Diagnostic.h"
#include "compiler/frontend/Parser.h"

#include <cstdint>
#include <cstdlib>

using namespace evoc::frontend;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  SourceFile file("fuzz.evo", {reinterpret_cast<const char *>(data), size}, SourceFile::Kind::User);
  try {
    parseFile(file);
  } catch (const Diagnostic &error) {
    if (!error.render().starts_with("fuzz.evo:"))
      std::abort();
  }
  return 0;
}
