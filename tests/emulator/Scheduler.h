// Holds stream work back until the host waits for it, then runs it in a random legal order.

#ifndef EVOC_TESTS_EMULATOR_SCHEDULER_H
#define EVOC_TESTS_EMULATOR_SCHEDULER_H

#include "tests/emulator/Machine.h"

#include <deque>
#include <functional>

namespace evoc::emulator {

/// A launch, a copy or a fill.
struct Work {
  std::string name;
  std::function<void()> run;
};

/// A point in the order of work: for each queue, how many of its items come before.
class Clock {
public:
  uint64_t at(size_t queue) const { return queue < counts.size() ? counts[queue] : 0; }
  void raise(size_t queue, uint64_t count);
  void join(const Clock &other);

private:
  std::vector<uint64_t> counts;
};

class Scheduler {
public:
  Scheduler(RaceDetector &races, Random &random) : races(races), random(random) {}

  /// The items of a queue run in order.
  size_t addQueue();
  /// Adds work that follows `after` and all that the host has waited for, and returns its end.
  Clock enqueue(size_t queue, Clock after, Work work);
  Clock endOfAllWork() const;
  bool hasReached(const Clock &point) const;
  /// Runs what comes before a point, and nothing else.
  void waitFor(const Clock &point);

private:
  struct Item {
    Work work;
    Clock after;
  };
  struct Queue {
    std::deque<Item> pending;
    std::vector<Span> finished;
    Clock end;
  };
  void runNext(Queue &queue);

  RaceDetector &races;
  Random &random;
  std::deque<Queue> queues;
  Clock host;
};

} // namespace evoc::emulator

#endif
