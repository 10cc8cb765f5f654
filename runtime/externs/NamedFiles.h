// The files that the bindings of externs name, which no output may replace.
#ifndef EVOC_RUNTIME_EXTERNS_NAMEDFILES_H
#define EVOC_RUNTIME_EXTERNS_NAMEDFILES_H

#include <string>
#include <vector>

namespace evoc {

/// Each binding is as in ExternOptions. It gives the libraries, and every ordinary file that a word
/// of a command names: from here, from a folder that the command names, or along the PATH.
std::vector<std::string> filesNamedBy(const std::vector<std::string> &bindings);

} // namespace evoc

#endif
