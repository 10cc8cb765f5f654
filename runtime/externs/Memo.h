// Lets several targets run one program, while its externs see each row once.
#ifndef EVOC_RUNTIME_EXTERNS_MEMO_H
#define EVOC_RUNTIME_EXTERNS_MEMO_H

#include "runtime/executor/ExternHandler.h"

#include <memory>

namespace evoc {

/// Remembers every row and its scores. `inner` may be null, and then so is the result.
std::shared_ptr<ExternHandler> rememberScores(std::shared_ptr<ExternHandler> inner,
                                              const ProgramInfo &program);

} // namespace evoc

#endif
