// An extern that is a C function.
#ifndef EVOC_RUNTIME_EXTERNS_FUNCTION_H
#define EVOC_RUNTIME_EXTERNS_FUNCTION_H

#include "include/evoc/objective.h"
#include "runtime/executor/ExternHandler.h"

#include <memory>

namespace evoc {

/// A name with no slash is looked for in the current folder, and then as the system does.
Expected<evoc_objective *> loadFunction(std::string library, const std::string &symbol);

struct CFunction {
  evoc_objective *function = nullptr;
  void *user = nullptr;
  bool isOnDevice = false;
  /// Whether it must wait until no other such function is running in this process.
  bool isExclusive = false;
};

std::unique_ptr<ExternHandler> wrapFunction(const ExternInfo &info, CFunction function);

/// With no room for an error, and no `user`.
evoc_batch describeBatch(const ExternInfo &info, const ExternBatch &batch);

} // namespace evoc

#endif
