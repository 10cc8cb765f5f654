// Abandons a run that does not end when it is asked to, as in an endless loop.
#ifndef EVOC_RUNTIME_EXECUTOR_WATCHDOG_H
#define EVOC_RUNTIME_EXECUTOR_WATCHDOG_H

#include "runtime/executor/Executor.h"

#include <atomic>
#include <thread>

namespace evoc {

/// Starts a thread that abandons `executor` once `interrupted` has been true for `graceSeconds`.
/// It does so too whenever `isOverdue` says so. Destroying the result ends the watch.
Expected<std::jthread> startWatchdog(Executor &executor, const std::atomic<bool> &interrupted,
                                     double graceSeconds, std::function<bool()> isOverdue = {});

} // namespace evoc

#endif
