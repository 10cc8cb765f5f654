// A run that a host program drives call by call. The C API and the Python package are made of it.
#ifndef EVOC_RUNTIME_EMBED_SESSION_H
#define EVOC_RUNTIME_EMBED_SESSION_H

#include "runtime/embed/Suspender.h"
#include "runtime/externs/Bindings.h"
#include "runtime/plan/Plan.h"
#include "runtime/run/RunOptions.h"

namespace evoc {

/// For one thread at a time. Sessions share nothing that changes.
class Session {
public:
  /// Why a call returned. Nothing means that an extern that is not bound waits for scores.
  using Outcome = Expected<std::optional<StopReason>>;

  /// `target` is "auto", "cpu" or "cuda". 0 threads means the cores available.
  static Expected<std::unique_ptr<Session>> create(std::shared_ptr<const Plan> plan,
                                                   std::string_view target, int threads);
  ~Session();
  Session(const Session &) = delete;
  Session &operator=(const Session &) = delete;

  const ProgramInfo &program() const { return executor->program(); }
  const Executor &target() const { return *executor; }
  /// The number to bind an extern by. That cannot be done while a question is open.
  Expected<uint32_t> findExtern(std::string_view name) const;
  BoundExterns &externs() { return *bound; }

  /// A param or an input, for the next `start` or `resume`. The elements are converted as those of
  /// a file are.
  Expected<void> set(std::string_view name, ElementType type, std::string_view elements);

  /// These two begin a run, or begin again.
  Outcome start(uint64_t seed);
  /// Takes the checkpoint's seed, and those of its params that have not been set here.
  Outcome resume(const std::string &path);
  /// The budget's generations are further ones, and its evaluations are the total.
  Outcome advance(Budget budget);
  /// Unless a question is open, runs up to the next. The generation that asks it is then the last.
  Outcome ask();
  /// Goes on with the call that the question suspended, once the scores are in its `y`.
  Outcome tell();
  const ExternBatch *question() const { return suspender.question(); }

  /// Null before generation 0 has ended.
  const Record *last() const;
  Expected<Tensor> readTrack(std::string_view name) const;
  bool hasStopped() const { return stepper && stepper->hasStopped(); }
  uint64_t seed() const { return request.seed; }
  /// These three need a whole generation, and so no open question.
  Expected<Tensor> readState(std::string_view name);
  Expected<uint64_t> hashStates();
  Expected<void> writeCheckpoint(const std::string &path);

  /// As in Stepper. `plan` shows why that check holds.
  std::optional<uint32_t> openFault() const {
    return stepper ? stepper->openFault() : std::nullopt;
  }
  std::string explainFault(std::shared_ptr<const Plan> plan);

  /// Once it is true, the call in progress ends as a run does on Ctrl-C. It is the host's to clear.
  const std::atomic<bool> *interrupted = nullptr;
  /// On the calling thread; and on its stack, if every extern is bound.
  Stepper::Observer onGeneration;
  /// In the same way, each line that the program prints.
  LineSink onPrint;
  /// Whether the host may call `explainFault`.
  bool explainsFaults = false;

private:
  Session(std::unique_ptr<Executor> executor, int threads);

  void discardRun();
  Expected<void> reset(const RunOptions &options, Checkpoint *resumed);
  Expected<void> checkWhole() const;
  Expected<StopReason> runUntil(const Budget &budget, bool endsAfterQuestion);
  Expected<void> watch();
  Outcome perform(std::function<Expected<StopReason>()> work);
  Outcome outcome() const;

  std::unique_ptr<Executor> executor;
  int threads;
  std::shared_ptr<BoundExterns> bound;
  /// For the next run; and of the present one.
  RunOptions next;
  RunRequest request;
  std::optional<Printer> printer;
  std::optional<Stepper> stepper;
  bool hasGeneration = false, hasAsked = false;
  Expected<StopReason> result;
  Suspender suspender;
};

} // namespace evoc

#endif
