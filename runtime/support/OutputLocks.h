// Keeps two live runs from writing the same files.
#ifndef EVOC_RUNTIME_SUPPORT_OUTPUTLOCKS_H
#define EVOC_RUNTIME_SUPPORT_OUTPUTLOCKS_H

#include "runtime/support/Files.h"

namespace evoc {

/// The locks end with it, or with the process, however that ends.
class OutputLocks {
public:
  /// Refuses a path that another run holds, in this process or another. It makes no file. Empty
  /// paths and those that are written directly are skipped.
  static Expected<OutputLocks> take(const std::vector<std::string> &paths);

private:
  std::vector<File> folders;
};

} // namespace evoc

#endif
