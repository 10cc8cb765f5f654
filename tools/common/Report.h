// How every tool reports a mistake, and the exit status that goes with it.
#ifndef EVOC_TOOLS_COMMON_REPORT_H
#define EVOC_TOOLS_COMMON_REPORT_H

#include "runtime/Error.h"

#include <optional>

namespace CLI {
class App;
} // namespace CLI

namespace evoc {

constexpr int exitSuccess = 0;
constexpr int exitDifference = 1;
constexpr int exitBadInput = 2;
constexpr int exitFailure = 3;
constexpr int exitInterrupted = 130;

/// Whether standard error is a terminal that can redraw a line.
bool errorsGoToTerminal();
/// Whether it is, and NO_COLOR is unset or empty.
bool errorsUseColor();

/// Prints "error: ..." on standard error and returns the exit status. A message that starts with
/// file:line:column carries its own "error:".
int reportError(const Error &error);

/// Adds --version and parses. Returns an exit status if the tool has nothing more to do: after
/// --help, --version or a usage error.
std::optional<int> parseArguments(CLI::App &app, int argc, char **argv);

} // namespace evoc

#endif
