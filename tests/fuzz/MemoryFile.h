// Gives a reader that wants a path the bytes under test.
#ifndef EVOC_TESTS_FUZZ_MEMORYFILE_H
#define EVOC_TESTS_FUZZ_MEMORYFILE_H

#include "runtime/support/Files.h"

#include <cassert>

#include <sys/mman.h>

namespace evoc::test {

class MemoryFile {
public:
  explicit MemoryFile(std::string_view bytes) : file(fdopen(memfd_create("fuzzed", 0), "w")) {
    assert(file);
    std::fwrite(bytes.data(), 1, bytes.size(), file.get());
    std::fflush(file.get());
  }

  std::string path() const { return fmt::format("/dev/fd/{}", fileno(file.get())); }

private:
  File file;
};

} // namespace evoc::test

#endif
