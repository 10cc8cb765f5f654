// Lets a run stop in the middle of a generation to ask for scores. The work has a thread of its
// own, and it and the caller take turns: the two never run at once.
#ifndef EVOC_RUNTIME_EMBED_SUSPENDER_H
#define EVOC_RUNTIME_EMBED_SUSPENDER_H

#include "runtime/executor/ExternHandler.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace evoc {

class Suspender {
public:
  Suspender() = default;
  ~Suspender() { cancel(); }
  Suspender(const Suspender &) = delete;
  Suspender &operator=(const Suspender &) = delete;

  /// These two return once the work has ended or asks. `work` must not throw.
  void begin(std::function<void()> work);
  void answer();
  /// Makes the open question, and any after it, fail; and waits for the work to end.
  void cancel();
  /// Null unless the work is waiting for the scores of this batch.
  const ExternBatch *question() const { return asked; }

  /// For the work.
  Expected<void> ask(const ExternBatch &batch);

private:
  void handOver(bool toWork);
  void awaitWork();

  std::thread thread;
  std::mutex mutex;
  std::condition_variable turned;
  bool isWorksTurn = false, isCancelled = false;
  const ExternBatch *asked = nullptr;
};

} // namespace evoc

#endif
