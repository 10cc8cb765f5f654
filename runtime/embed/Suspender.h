// Lets a run stop in the middle of a generation to ask for scores. The work is a coroutine on the
// caller's thread.
#ifndef EVOC_RUNTIME_EMBED_SUSPENDER_H
#define EVOC_RUNTIME_EMBED_SUSPENDER_H

#include "runtime/cpu/Coroutine.h"
#include "runtime/executor/ExternHandler.h"

namespace evoc {

class Suspender {
public:
  Suspender() = default;
  ~Suspender() { cancel(); }
  Suspender(const Suspender &) = delete;
  Suspender &operator=(const Suspender &) = delete;

  /// These two return once the work has ended or asks. `work` must not throw.
  Expected<void> begin(std::function<void()> work);
  void answer();
  /// Makes the open question, and any after it, fail; and so ends the work.
  void cancel();
  /// Null unless the work is waiting for the scores of this batch.
  const ExternBatch *question() const { return asked; }

  /// For the work.
  Expected<void> ask(const ExternBatch &batch);
  /// For the work too. A host's function may need the host's stack, as Python's and Java's do.
  Expected<void> evaluateOnCallersStack(ExternHandler &handler, const ExternBatch &batch);

private:
  void runErrands();

  std::unique_ptr<Coroutine> coroutine;
  bool isCancelled = false;
  const ExternBatch *asked = nullptr;
  /// What the work has paused for the caller to do.
  std::function<void()> errand;
};

} // namespace evoc

#endif
