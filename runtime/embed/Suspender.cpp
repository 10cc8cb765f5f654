#include "runtime/embed/Suspender.h"

#include <future>

namespace evoc {

void Suspender::runErrands() {
  while (errand) {
    std::exchange(errand, nullptr)();
    coroutine->resume();
  }
}

Expected<void> Suspender::begin(std::function<void()> work) {
  if (!coroutine) {
    Expected<std::unique_ptr<Coroutine>> made = Coroutine::create();
    EVOC_TRY(made);
    coroutine = std::move(*made);
  }
  isCancelled = false;
  coroutine->begin(std::move(work));
  runErrands();
  return {};
}

void Suspender::answer() {
  asked = nullptr;
  coroutine->resume();
  runErrands();
}

void Suspender::cancel() {
  isCancelled = true;
  if (asked)
    answer();
}

Expected<void> Suspender::ask(const ExternBatch &batch) {
  if (!isCancelled) {
    asked = &batch;
    coroutine->pause();
  }
  if (isCancelled)
    return runFailure("the question was withdrawn");
  return {};
}

Expected<void> Suspender::evaluateOnCallersStack(ExternHandler &handler, const ExternBatch &batch) {
  // The task brings an exception back to the work's stack.
  std::packaged_task<Expected<void>()> task([&] { return handler.evaluate(batch); });
  errand = std::ref(task);
  coroutine->pause();
  return task.get_future().get();
}

} // namespace evoc
