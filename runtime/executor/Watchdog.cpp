// Polls the flag of an interrupt, since a signal handler cannot notify anybody.
#include "runtime/executor/Watchdog.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>

namespace evoc {

static void watch(const std::stop_token &stop, Executor &executor,
                  const std::atomic<bool> &interrupted, double graceSeconds,
                  const std::function<bool()> &isOverdue) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds pollTime(20);
  std::mutex mutex;
  std::condition_variable_any sleeper;
  std::unique_lock lock(mutex);
  std::optional<Clock::time_point> noticed;
  while (!sleeper.wait_for(lock, stop, pollTime, [&] { return stop.stop_requested(); })) {
    noticed = interrupted ? std::optional(noticed.value_or(Clock::now())) : std::nullopt;
    // Again and again, since a `start` that had not yet begun would forget a single request.
    if ((noticed &&
         std::chrono::duration<double>(Clock::now() - *noticed).count() >= graceSeconds) ||
        (isOverdue && isOverdue()))
      executor.abandon();
  }
}

Expected<std::jthread> startWatchdog(Executor &executor, const std::atomic<bool> &interrupted,
                                     double graceSeconds, std::function<bool()> isOverdue) {
  try {
    return std::jthread(watch, std::ref(executor), std::cref(interrupted), graceSeconds,
                        std::move(isOverdue));
  } catch (const std::system_error &error) {
    return runFailure("cannot start a thread: {}", error.what());
  }
}

} // namespace evoc
