// A shell command with pipes, which leaves no process behind however this one ends.
#ifndef EVOC_RUNTIME_EXTERNS_PROCESS_H
#define EVOC_RUNTIME_EXTERNS_PROCESS_H

#include "runtime/support/Error.h"

#include <memory>
#include <optional>
#include <vector>

#include <poll.h>
#include <sys/types.h>

namespace evoc {

/// The command runs in a process group of its own, beside a shell that kills the group when a pipe
/// from here closes. That covers SIGKILL, and all that the command starts. No call waits.
class Process {
public:
  /// `arguments` are the shell's $1 and on. `variable` is a NAME=VALUE for its environment.
  static Expected<std::unique_ptr<Process>> start(const std::string &command,
                                                  const std::vector<std::string> &arguments,
                                                  const std::string &variable);
  /// Kills the group.
  ~Process();
  Process(const Process &) = delete;
  Process &operator=(const Process &) = delete;

  /// For its standard input. With `isLast`, that is closed afterwards.
  void send(std::string_view text, bool isLast);
  /// Adds what to wait for before the next `exchange`.
  void watch(std::vector<pollfd> &watched) const;
  /// Writes and reads what it can. After `status` is set, all of the command's output is here.
  void exchange();
  /// Whether it has read nothing of the last `send`.
  bool hasIgnoredInput() const;
  bool hasClosedOutput() const { return standardOutput < 0; }

  /// For the caller to consume; and the end of its standard error.
  std::string output, errors;
  /// As from waitpid, once it has ended.
  std::optional<int> status;

private:
  Process() = default;

  pid_t guard = 0, shell = 0;
  /// This process keeps the reading end of the input too, so that a write never raises SIGPIPE.
  int lifeline = -1, standardInput = -1, unreadInput = -1, standardOutput = -1, standardError = -1;
  std::string input;
  size_t sentBytes = 0;
  bool closesInput = false;
};

/// "exited with status 1", "was killed by signal 11 (Segmentation fault)".
std::string describeExit(int status);

} // namespace evoc

#endif
