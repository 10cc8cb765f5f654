// Words what ends a generation early.
#ifndef EVOC_RUNTIME_RUN_FAULTS_H
#define EVOC_RUNTIME_RUN_FAULTS_H

#include "runtime/plan/Program.h"
#include "runtime/support/Error.h"

namespace evoc {

/// "file:line:column: error: ...", then the source line and a caret.
Error describeFault(const CheckInfo &check, uint32_t generation, std::string_view kind = "error");

Error describeAbandonment(const ProgramInfo &program, uint32_t generation, double graceSeconds);

} // namespace evoc

#endif
