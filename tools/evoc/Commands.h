// The commands of evoc. Each prints its result or its error, and returns the exit status.
#ifndef EVOC_TOOLS_EVOC_COMMANDS_H
#define EVOC_TOOLS_EVOC_COMMANDS_H

#include "tools/common/RunCommand.h"

namespace evoc {

struct InspectOptions {
  /// Of --emit and --html.
  std::string stage, pagePath;
  std::string architecture = "sm_80";
};

struct CheckOptions {
  std::vector<std::string> programs, recordings;
  bool update = false;
  std::string junitPath;
};

struct CompareOptions {
  /// What only one of the two is given.
  struct Side {
    std::string path;
    std::vector<std::string> defines, assignments, inputs;
  };
  std::array<Side, 2> sides;
  uint32_t runs = 31;
  std::string track;
  bool isLargerBetter = false;
};

struct CommandOptions {
  std::string path;
  /// Each NAME=VALUE of -D.
  std::vector<std::string> defines;
  /// "f32" or "f64", if it was given.
  std::optional<std::string> precision;
  /// 0 or 2, if -O was given.
  std::optional<int> optimizationLevel;
  bool isSharded = false;
  /// Every command takes `cpu` and `inputs`, and all but compile take `json`.
  RunFlags run;
  /// -o of compile.
  std::string bundlePath;
  InspectOptions inspect;
  /// diff takes its two files in `recordings`.
  CheckOptions check;
  CompareOptions compare;

  int level() const { return optimizationLevel.value_or(2); }
};

struct ListOptions {
  std::vector<std::string> names;
  bool json = false, markdown = false, source = false;
};

int listCommand(const ListOptions &options);
int runCommand(const CommandOptions &options);
int compileCommand(const CommandOptions &options);
int inspectCommand(const CommandOptions &options);
int checkCommand(const CommandOptions &options);
int diffCommand(const CommandOptions &options);
int compareCommand(const CommandOptions &options);

} // namespace evoc

#endif
