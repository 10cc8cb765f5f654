// Abandons a run that does not end when it is asked to, as in an endless loop.
#ifndef EVOC_RUNTIME_EXECUTOR_WATCHDOG_H
#define EVOC_RUNTIME_EXECUTOR_WATCHDOG_H

#include "runtime/executor/Executor.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace evoc {

/// Its thread outlasts a short rest, so that it costs little to watch each generation by itself.
class Watchdog {
public:
  /// While it watches, it abandons `executor` whenever `isOverdue` says so.
  explicit Watchdog(Executor &executor, std::function<bool()> isOverdue = {})
      : executor(executor), isOverdue(std::move(isOverdue)) {}

  /// Until `rest`, it also does so once `interrupted` has been true for `graceSeconds`.
  Expected<void> watch(const std::atomic<bool> &interrupted, double graceSeconds);
  void rest();

private:
  void poll(const std::stop_token &stop);

  Executor &executor;
  std::function<bool()> isOverdue;

  /// Guards all that follows.
  std::mutex mutex;
  /// Null during a rest.
  const std::atomic<bool> *interrupted = nullptr;
  double graceSeconds = 0;
  std::optional<std::chrono::steady_clock::time_point> noticed;
  bool isPolling = false, hasWatchedSincePoll = false;
  std::jthread thread;
};

} // namespace evoc

#endif
