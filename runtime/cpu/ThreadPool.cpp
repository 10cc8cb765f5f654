// Hands out pieces of a job, and parks threads between jobs.
#include "runtime/cpu/ThreadPool.h"

#include "runtime/cpu/Coroutine.h"
#include "runtime/support/Host.h"

#include <algorithm>
#include <cstring>
#include <thread>

namespace evoc {

using namespace std::chrono_literals;

/// Outlasts the serial steps of a typical generation. With more threads than cores nobody spins,
/// since that would keep a core from a thread with work to do.
constexpr auto spinTimeOnOwnCore = 50us;
/// After this long a thread sleeps: waking it then costs little beside the wait.
constexpr auto awakeTime = 500us;

template <class Condition>
void ThreadPool::WaitingRoom::waitUntil(std::chrono::nanoseconds spin, Condition holds) {
  if (holds())
    return;
  const auto start = std::chrono::steady_clock::now();
  for (auto waited = 0ns; waited < awakeTime; waited = std::chrono::steady_clock::now() - start) {
    if (waited < spin)
      pauseInSpin();
    else
      std::this_thread::yield();
    if (holds())
      return;
  }
  std::unique_lock lock(mutex);
  ++sleepers;
  changed.wait(lock, holds);
  --sleepers;
}

void ThreadPool::WaitingRoom::wake() {
  if (sleepers == 0)
    return;
  // A thread that has counted itself holds the mutex until it is asleep.
  mutex.lock();
  mutex.unlock();
  changed.notify_all();
}

ThreadPool::ThreadPool(int threads)
    : spinTime(threads <= availableCores() ? spinTimeOnOwnCore : 0us), shares(threads) {}

Expected<std::unique_ptr<ThreadPool>> ThreadPool::create(int threads) {
  if (threads < 1)
    return badInput("cannot run on {} threads", threads);
  std::unique_ptr<ThreadPool> pool(new ThreadPool(threads));
  if (int errorNumber = pool->startWorkers())
    return runFailure("cannot start {} threads: {}", threads, std::strerror(errorNumber));
  return pool;
}

int ThreadPool::startWorkers() {
  // The C library takes thread-local variables out of the stack.
  constexpr size_t threadLocalBytes = size_t{1} << 20;
  auto enter = [](void *worker) -> void * {
    static_cast<Worker *>(worker)->pool->serve(static_cast<Worker *>(worker)->self);
    return nullptr;
  };
  // Each thread holds the address of its entry.
  workers.reserve(shares.size());
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  int errorNumber = pthread_attr_setstacksize(&attributes, kernelStackBytes + threadLocalBytes);
  for (size_t self = 1; self < shares.size() && errorNumber == 0; ++self) {
    Worker &worker = workers.emplace_back(Worker{this, self, {}});
    errorNumber = pthread_create(&worker.thread, &attributes, enter, &worker);
    if (errorNumber != 0)
      workers.pop_back();
  }
  pthread_attr_destroy(&attributes);
  return errorNumber;
}

ThreadPool::~ThreadPool() {
  job.closing = true;
  forJob.wake();
  for (const Worker &worker : workers)
    pthread_join(worker.thread, nullptr);
}

void ThreadPool::run(uint32_t units, uint32_t leastUnits, Task task, const void *context) {
  job.task = task;
  job.context = context;
  job.leastUnits.store(std::max(leastUnits, 1u), std::memory_order_relaxed);
  tally.unfinishedUnits.store(units, std::memory_order_relaxed);
  // Rounded up, so that the caller has a share even of very few units.
  auto startOf = [&](uint64_t share) {
    return static_cast<uint32_t>((units * share + shares.size() - 1) / shares.size());
  };
  for (size_t i = 0; i < shares.size(); ++i)
    shares[i].unclaimed.store({startOf(i), startOf(i + 1)}, std::memory_order_release);
  ++job.number;
  forJob.wake();

  work(0);
  forEnd.waitUntil(spinTime, [&] { return tally.unfinishedUnits == 0; });
}

void ThreadPool::serve(size_t self) {
  StandardFloatModes modes;
  uint64_t seen = 0;
  while (true) {
    forJob.waitUntil(spinTime, [&] { return job.number != seen || job.closing; });
    if (job.closing)
      return;
    seen = job.number;
    work(self);
  }
}

void ThreadPool::work(size_t self) {
  uint32_t finishedUnits = 0;
  for (size_t i = 0; i < shares.size(); ++i) {
    Share &share = shares[(self + i) % shares.size()];
    for (Range piece = claim(share, i == 0); piece.first < piece.end;
         piece = claim(share, i == 0)) {
      job.task(job.context, piece.first, piece.end);
      finishedUnits += piece.end - piece.first;
    }
  }
  if (finishedUnits > 0 && tally.unfinishedUnits.fetch_sub(finishedUnits) == finishedUnits)
    forEnd.wake();
}

ThreadPool::Range ThreadPool::claim(Share &share, bool fromFront) {
  Range left = share.unclaimed.load(std::memory_order_relaxed);
  while (left.first < left.end) {
    // Pieces shrink as the share does: few claims, and yet the threads end together.
    uint32_t leftUnits = left.end - left.first;
    uint32_t units = std::min(
        leftUnits, std::max(leftUnits / 4, job.leastUnits.load(std::memory_order_relaxed)));
    uint32_t cut = fromFront ? left.first + units : left.end - units;
    Range front{left.first, cut}, back{cut, left.end};
    if (share.unclaimed.compare_exchange_weak(left, fromFront ? back : front,
                                              std::memory_order_acquire, std::memory_order_relaxed))
      return fromFront ? front : back;
  }
  return {};
}

} // namespace evoc
