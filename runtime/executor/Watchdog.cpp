// Polls the flag of an interrupt, since a signal handler cannot notify anybody.
#include "runtime/executor/Watchdog.h"

#include <condition_variable>
#include <system_error>
#include <utility>

namespace evoc {

void Watchdog::poll(const std::stop_token &stop) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds pollTime(20);
  std::condition_variable_any sleeper;
  std::unique_lock lock(mutex);
  while (!sleeper.wait_for(lock, stop, pollTime, [&] { return stop.stop_requested(); })) {
    if (!std::exchange(hasWatchedSincePoll, false) && !interrupted)
      break;
    if (!interrupted)
      continue;
    noticed = *interrupted ? std::optional(noticed.value_or(Clock::now())) : std::nullopt;
    // Again and again, since a `start` that had not yet begun would forget a single request.
    if ((noticed &&
         std::chrono::duration<double>(Clock::now() - *noticed).count() >= graceSeconds) ||
        (isOverdue && isOverdue()))
      executor.abandon();
  }
  isPolling = false;
}

Expected<void> Watchdog::watch(const std::atomic<bool> &flag, double seconds) {
  const std::scoped_lock lock(mutex);
  if (!isPolling) {
    try {
      thread = std::jthread([this](const std::stop_token &stop) { poll(stop); });
    } catch (const std::system_error &error) {
      return runFailure("cannot start a thread: {}", error.what());
    }
  }
  interrupted = &flag;
  graceSeconds = seconds;
  noticed.reset();
  isPolling = hasWatchedSincePoll = true;
  return {};
}

void Watchdog::rest() {
  const std::scoped_lock lock(mutex);
  interrupted = nullptr;
}

} // namespace evoc
