// The contents of a file or a pipe, in memory.
#ifndef EVOC_RUNTIME_SUPPORT_FILEBYTES_H
#define EVOC_RUNTIME_SUPPORT_FILEBYTES_H

#include "runtime/support/Error.h"

#include <memory>
#include <string_view>

namespace evoc::inputs {

/// A regular file is mapped, so that one array of a large checkpoint costs only its own size.
class FileBytes {
public:
  /// The error gives only the cause.
  static Expected<FileBytes> open(const std::string &path);

  std::string_view bytes() const {
    return mapping ? std::string_view(mapping.get(), mapping.get_deleter().sizeBytes) : streamed;
  }

private:
  struct Unmap {
    size_t sizeBytes;
    void operator()(char *start) const;
  };

  std::unique_ptr<char, Unmap> mapping;
  std::string streamed;
};

/// Refuses a size beyond the machine's memory, which the system might grant and then not deliver.
Expected<void> checkFitsInMemory(uint64_t sizeBytes);

} // namespace evoc::inputs

#endif
