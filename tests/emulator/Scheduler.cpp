// Orders stream work with vector clocks.

#include "tests/emulator/Scheduler.h"

#include "tests/emulator/Fault.h"

namespace evoc::emulator {

void Clock::raise(size_t queue, uint64_t count) {
  counts.resize(std::max(counts.size(), queue + 1));
  counts[queue] = std::max(counts[queue], count);
}

void Clock::join(const Clock &other) {
  for (size_t queue = other.counts.size(); queue-- > 0;)
    raise(queue, other.counts[queue]);
}

size_t Scheduler::addQueue() {
  queues.emplace_back();
  return queues.size() - 1;
}

Clock Scheduler::enqueue(size_t index, Clock after, Work work) {
  Queue &queue = queues[index];
  after.join(host);
  after.join(queue.end);
  queue.end = after;
  queue.end.raise(index, after.at(index) + 1);
  queue.pending.push_back({std::move(work), std::move(after)});
  return queue.end;
}

Clock Scheduler::endOfAllWork() const {
  Clock end;
  for (size_t index = 0; index < queues.size(); ++index)
    end.raise(index, queues[index].end.at(index));
  return end;
}

bool Scheduler::hasReached(const Clock &point) const {
  for (size_t index = 0; index < queues.size(); ++index)
    if (queues[index].finished.size() < point.at(index))
      return false;
  return true;
}

void Scheduler::waitFor(const Clock &point) {
  std::vector<Queue *> ready;
  while (!hasReached(point)) {
    ready.clear();
    for (size_t index = 0; index < queues.size(); ++index)
      if (Queue &queue = queues[index];
          queue.finished.size() < point.at(index) && hasReached(queue.pending.front().after))
        ready.push_back(&queue);
    runNext(*ready[random() % ready.size()]);
  }
  host.join(point);
}

void Scheduler::runNext(Queue &queue) {
  Item &item = queue.pending.front();
  std::vector<const Span *> unordered;
  for (size_t index = 0; index < queues.size(); ++index)
    for (size_t i = item.after.at(index); i < queues[index].finished.size(); ++i)
      unordered.push_back(&queues[index].finished[i]);
  races.beginWork(std::move(unordered));
  try {
    item.work.run();
  } catch (const Fault &fault) {
    fail(fault.code, item.work.name, ": ", fault.cause);
  }
  queue.finished.push_back(races.endWork(std::move(item.work.name)));
  queue.pending.pop_front();
}

} // namespace evoc::emulator
