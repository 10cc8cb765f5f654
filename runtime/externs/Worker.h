// Takes one row at a time to a command, and judges what comes back.
#ifndef EVOC_RUNTIME_EXTERNS_WORKER_H
#define EVOC_RUNTIME_EXTERNS_WORKER_H

#include "runtime/executor/ExternHandler.h"
#include "runtime/externs/Process.h"

#include <chrono>

namespace evoc {

struct Command {
  std::string text;
  /// Whether a process lives on, and takes row after row. If not, each row has its own.
  bool isPooled = true;
};

struct Answer {
  enum class Kind { Scores, Crashed, TimedOut, Unreadable };
  Kind kind = Kind::Scores;
  std::vector<double> scores;
  /// Such as "exited with status 1"; and the end of the command's standard error.
  std::string problem, errors;
};

class Worker {
public:
  using Clock = std::chrono::steady_clock;

  /// `command` must outlive it.
  Worker(const Command &command, int number, size_t scoreCount,
         std::optional<double> timeoutSeconds)
      : command(command), number(number), scoreCount(scoreCount), timeoutSeconds(timeoutSeconds) {}

  /// Starts the command if it is not running.
  Expected<void> begin(std::vector<std::string> row);
  /// Adds what to wait for, and gives the milliseconds after which to `check` in any case.
  int watch(std::vector<pollfd> &watched) const;
  /// Gives the answer once there is one. After a failure the process is gone.
  Expected<std::optional<Answer>> check();
  /// On the latest row.
  double secondsSpent() const;

  /// Closes the command's input, and tells whether it has ended since.
  bool finish();
  void kill() { process.reset(); }

private:
  Expected<void> send();
  std::optional<Answer> readPooled();
  std::optional<Answer> readSingle();
  Answer judge(std::string_view line) const;

  const Command &command;
  int number;
  size_t scoreCount;
  std::optional<double> timeoutSeconds;
  std::unique_ptr<Process> process;
  /// Whether that process has answered a row.
  bool hasAnswered = false;
  std::vector<std::string> words;
  uint64_t tag = 0;
  Clock::time_point began;
};

} // namespace evoc

#endif
