// What the command line says about running a program.
#ifndef EVOC_TOOLS_COMMON_RUNFLAGS_H
#define EVOC_TOOLS_COMMON_RUNFLAGS_H

#include "runtime/run/RunOptions.h"
#include "tools/common/Report.h"

namespace evoc {

struct RunFlags : RunOptions {
  RunFlags() {
    onWarning = [](const std::string &message) {
      showProgress("");
      reportWarning(message);
    };
  }

  bool json = false;
};

} // namespace evoc

#endif
