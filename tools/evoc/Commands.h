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
  /// What only one of two is given.
  struct Side {
    std::vector<std::string> defines, assignments, inputs;
  };
  /// The programs, or else saved results.
  std::vector<std::string> paths;
  std::array<Side, 2> sides;
  /// Each NAME=V1,V2,... of --sweep and of --problem.
  std::vector<std::string> sweeps, problems;
  uint32_t runs = 31;
  /// `scale` is the name of --per.
  std::string track, scale, baseline, folder;
  bool isLargerBetter = false;
  /// Whether any option was given that only running takes.
  bool asksForRuns = false;
};

struct CommandOptions {
  std::string path;
  /// Each NAME=VALUE of -D.
  std::vector<std::string> defines;
  /// "f32" or "f64", if it was given.
  std::optional<std::string> precision;
  /// 0 or 2, if -O was given.
  std::optional<int> optimizationLevel;
  bool isSharded = false, findsNan = false;
  /// Of --witness.
  std::optional<uint32_t> witnessedCheck;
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

struct FormatOptions {
  std::vector<std::string> paths;
  bool onlyChecks = false;
};

int formatCommand(const FormatOptions &options);
int serveEditor();
int listCommand(const ListOptions &options);
int runCommand(const CommandOptions &options);
int compileCommand(const CommandOptions &options);
int inspectCommand(const CommandOptions &options);
int checkCommand(const CommandOptions &options);
int diffCommand(const CommandOptions &options);
int compareCommand(const CommandOptions &options);

} // namespace evoc

#endif
