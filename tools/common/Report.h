// How every tool reports a mistake, and the exit status that goes with it.
#ifndef EVOC_TOOLS_COMMON_REPORT_H
#define EVOC_TOOLS_COMMON_REPORT_H

#include "runtime/support/Error.h"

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

/// What it prints, without colour or the last newline.
std::string formatError(const Error &error);
int exitStatusOf(const Error &error);

void reportWarning(std::string_view message);
void reportWarning(const Remark &warning);

/// From now on, each error and warning is a line of JSON.
void reportInJson();

/// For a line of the program's `print`.
void reportPrinted(const std::string &line);

/// Replaces the last line of the terminal, if standard error is one.
void showProgress(const std::string &line);

/// Prints on standard output, and returns the exit status.
int printResult(std::string_view text);

/// For the end of `main`, whose status it passes on. If the command line has --json and an error
/// has left standard output empty, it prints that error there as JSON.
int answerInJson(int argc, char **argv, int status);

} // namespace evoc

#endif
