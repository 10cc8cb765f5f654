// The commands of evoc. Each prints its result or its error, and returns the exit status.
#ifndef EVOC_TOOLS_EVOC_COMMANDS_H
#define EVOC_TOOLS_EVOC_COMMANDS_H

#include "tools/common/RunCommand.h"

namespace evoc {

struct CommandOptions {
  std::string path;
  /// Each NAME=VALUE of -D.
  std::vector<std::string> defines;
  std::string precision = "f32";
  /// 0 or 2, if -O was given.
  std::optional<int> optimizationLevel;
  /// Every command takes `cpu` and `inputs`, and all but compile take `json`.
  RunOptions run;
  /// -o of compile.
  std::string bundlePath;
  /// --emit of inspect.
  std::string stage;

  int level() const { return optimizationLevel.value_or(2); }
};

struct Graph;

/// Reads the program, and prints its warnings.
Expected<std::shared_ptr<const Graph>> loadProgram(const CommandOptions &options);

int runCommand(const CommandOptions &options);
int compileCommand(const CommandOptions &options);
int inspectCommand(const CommandOptions &options);
int checkCommand(const CommandOptions &options);

} // namespace evoc

#endif
