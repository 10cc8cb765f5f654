// Prints results and errors.
#include "tools/common/Report.h"

#include "runtime/support/Json.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <unistd.h>

namespace evoc {
namespace {

constexpr std::string_view label = "error:";

std::optional<Error> lastError;
bool hasPrintedResult = false, reportsInJson = false;

void writeError(const std::string &text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string_view environmentValue(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

/// The length of a leading "file:line:column: " that the label follows, or 0.
size_t locationLength(std::string_view message) {
  size_t end = message.substr(0, message.find('\n')).find(fmt::format(": {} ", label));
  if (end == std::string_view::npos || end == 0)
    return 0;
  size_t colon = message.find_last_not_of("0123456789", end - 1);
  bool endsInNumber = colon < end - 1 && message[colon] == ':';
  return endsInNumber ? end + 2 : 0;
}

} // namespace

bool errorsGoToTerminal() {
  return !reportsInJson && isatty(STDERR_FILENO) && environmentValue("TERM") != "dumb";
}

bool errorsUseColor() { return errorsGoToTerminal() && environmentValue("NO_COLOR").empty(); }

std::string formatError(const Error &error) {
  return locationLength(error.message) > 0 ? error.message
                                           : fmt::format("{} {}", label, error.message);
}

int exitStatusOf(const Error &error) {
  if (error.kind == Error::Kind::Interrupted)
    return exitInterrupted;
  return error.kind == Error::Kind::BadInput ? exitBadInput : exitFailure;
}

int reportError(const Error &error) {
  lastError = error;
  if (reportsInJson) {
    for (const Json &each : errorJson(error))
      writeError(printJson(each));
    return exitStatusOf(error);
  }
  std::string text = formatError(error) + '\n';
  if (errorsUseColor())
    text.replace(locationLength(error.message), label.size(),
                 fmt::format("\033[1;31m{}\033[0m", label));
  writeError(text);
  return exitStatusOf(error);
}

void reportWarning(std::string_view message) {
  reportWarning(
      Remark{.message = std::string(message),
             .text = fmt::format(
                 "{} {}", errorsUseColor() ? "\033[1;35mwarning:\033[0m" : "warning:", message)});
}

void reportWarning(const Remark &warning) {
  writeError(reportsInJson ? printJson(remarkJson(warning, "warning")) : warning.text + '\n');
}

void reportInJson() { reportsInJson = true; }

void reportPrinted(const std::string &line) {
  showProgress("");
  writeError(line + '\n');
}

void showProgress(const std::string &line) {
  if (errorsGoToTerminal())
    std::fprintf(stderr, "\r%s\033[K", line.c_str());
}

int printResult(std::string_view text) {
  hasPrintedResult = true;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    return reportError(runFailure("cannot print the result: {}", std::strerror(errno)).value());
  return exitSuccess;
}

int answerInJson(int argc, char **argv, int status) {
  if (lastError && !hasPrintedResult &&
      std::find(argv, argv + argc, std::string_view("--json")) != argv + argc)
    printResult(printJson({{"stopped_by", status == exitInterrupted ? "interrupt" : "error"},
                           {"error", lastError->message},
                           {"status", status},
                           {"diagnostics", errorJson(*lastError)}}));
  return status;
}

} // namespace evoc
