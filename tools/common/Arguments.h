// The options that several commands take. What they fill must outlive the parsing.
#ifndef EVOC_TOOLS_COMMON_ARGUMENTS_H
#define EVOC_TOOLS_COMMON_ARGUMENTS_H

#include "tools/common/RunCommand.h"

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
class Option;
} // namespace CLI

namespace evoc {

/// What to run and where: -g, --seed, --set, --input, --target, --threads, --cpu, --json, the
/// memory limit and the externs.
void addRunSettings(CLI::App &app, RunFlags &options);

/// Those, the other budgets and the output files.
void addRunOptions(CLI::App &app, RunFlags &options);

void addEvaluationsOption(CLI::App &app, Budget &budget, const std::string &help);

CLI::Option *addCount(CLI::App &app, const std::string &name, uint32_t &count, uint32_t least,
                      uint32_t most, const std::string &help);

/// An option that may be repeated, with one NAME=... each time.
CLI::Option *addAssignments(CLI::App &app, const std::string &name,
                            std::vector<std::string> &assignments, const std::string &help);

void addCpuOption(CLI::App &app, std::string &name);

void addMemoryOption(CLI::App &app, std::optional<uint64_t> &limitBytes);
void addScheduleOption(CLI::App &app, std::string &schedule);

void addInputOption(CLI::App &app, std::vector<std::string> &inputs);

CLI::Option *addOutput(CLI::App &app, const std::string &name, std::string &path,
                       const char *placeholder, const std::string &help);

/// Adds --version and --diagnostics, and parses. Returns an exit status if the tool has nothing
/// more to do: after
/// --help, --version or a usage error.
std::optional<int> parseArguments(CLI::App &app, int argc, char **argv);

} // namespace evoc

#endif
