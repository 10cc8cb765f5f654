// Turns --input NAME=FILE[:KEY] into the data of a compiled program's inputs.
#ifndef EVOC_RUNTIME_INPUTS_INPUTOVERRIDES_H
#define EVOC_RUNTIME_INPUTS_INPUTOVERRIDES_H

#include "runtime/plan/Program.h"
#include "runtime/support/Error.h"

namespace evoc {

/// Replaces the default of each input named, and adds the files to `readPaths`. The sizes must be
/// those that the program was compiled for. If an input is named twice, the last counts.
Expected<void> overrideInputs(ProgramInfo &program, const std::vector<std::string> &assignments);

/// Adds the file of a FILE[:KEY] to `program.readPaths`.
void noteReadFile(ProgramInfo &program, const std::string &source);

} // namespace evoc

#endif
