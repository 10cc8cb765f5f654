// Persistent threads that share out one range of work at a time.
#ifndef EVOC_RUNTIME_CPU_THREADPOOL_H
#define EVOC_RUNTIME_CPU_THREADPOOL_H

#include "runtime/support/Error.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include <pthread.h>

namespace evoc {

/// Each thread starts at the front of its own contiguous share, so that its cache still holds those
/// rows from the last job, and then takes from the back of the others. A job ends when its work is
/// done, not when every thread has seen it: a thread that has no core holds nobody up.
class ThreadPool {
public:
  using Task = void (*)(const void *context, uint32_t first, uint32_t end);

  /// `threads` counts the caller of `run`. The others use StandardFloatModes, and have
  /// `kernelStackBytes` of stack whatever `ulimit -s` says.
  static Expected<std::unique_ptr<ThreadPool>> create(int threads);
  ~ThreadPool();

  int threads() const { return static_cast<int>(shares.size()); }

  /// Calls `task` on disjoint pieces that cover [0, units), and returns once all have returned.
  /// Only the last piece of a share is shorter than `leastUnits`. For one caller at a time.
  void run(uint32_t units, uint32_t leastUnits, Task task, const void *context);

private:
  /// Two lines, because the processor fetches them in pairs.
  static constexpr size_t apartBytes = 128;

  struct alignas(8) Range {
    uint32_t first, end;
  };
  struct alignas(apartBytes) Share {
    std::atomic<Range> unclaimed;
  };

  /// Where threads wait for a condition on sequentially consistent atomics.
  class alignas(apartBytes) WaitingRoom {
  public:
    template <class Condition> void waitUntil(std::chrono::nanoseconds spin, Condition holds);
    /// To be called after making the condition true. One load, unless somebody sleeps.
    void wake();

  private:
    std::atomic<int> sleepers = 0;
    std::mutex mutex;
    std::condition_variable changed;
  };

  /// A std::thread cannot be given the size of its stack.
  struct Worker {
    ThreadPool *pool;
    size_t self;
    pthread_t thread;
  };

  explicit ThreadPool(int threads);
  /// Returns 0 or an error number.
  int startWorkers();
  void serve(size_t self);
  void work(size_t self);
  Range claim(Share &share, bool fromFront);

  /// A thread may read `task` and `context` only while it holds unfinished units, since until then
  /// the job may be replaced.
  struct alignas(apartBytes) Job {
    std::atomic<uint64_t> number = 0;
    std::atomic<bool> closing = false;
    std::atomic<uint32_t> leastUnits = 1;
    Task task = nullptr;
    const void *context = nullptr;
  };
  struct alignas(apartBytes) Tally {
    std::atomic<uint32_t> unfinishedUnits = 0;
  };

  Job job;
  Tally tally;
  WaitingRoom forJob, forEnd;
  std::chrono::nanoseconds spinTime;
  std::vector<Share> shares;
  std::vector<Worker> workers;
};

} // namespace evoc

#endif
