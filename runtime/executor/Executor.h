// The interface of a target. The CPU, CUDA and the reference interpreter each implement it.
#ifndef EVOC_RUNTIME_EXECUTOR_EXECUTOR_H
#define EVOC_RUNTIME_EXECUTOR_EXECUTOR_H

#include "runtime/executor/ExternHandler.h"

#include <memory>
#include <optional>
#include <span>

namespace evoc {

/// Receives the track slot of each completed generation, in order, on the calling thread. It is
/// called for a generation that a `stop when` ends, and not for one that a fault ends.
using TrackSink = std::function<void(uint32_t generation, std::span<const std::byte> slot)>;

/// Receives part of a state, which begins at a multiple of 8 bytes and lasts only for the call.
using PieceSink = std::function<void(uint64_t offsetBytes, std::span<const std::byte> piece)>;

class Cluster;

struct Progress {
  /// The last generation that ran.
  uint32_t generation = 0;
  /// The number of the check that ended the run in that generation, if one did.
  std::optional<uint32_t> haltedBy;
  /// The track slot of that generation, if the check is a fault. Only its logs mean anything.
  std::vector<std::byte> faultSlot;
};

/// What a target does besides running the program.
struct Instruments {
  /// The sink then gets, after each track slot, the 64-bit hash of each state.
  bool hashesStates = false;
  bool timesKernels = false;
};

struct KernelTime {
  std::string name;
  std::vector<uint32_t> sourceLines;
  uint64_t calls = 0, nanoseconds = 0;
};

/// Which of a target's ways to run the program is in use.
struct ScheduleChoice {
  /// In the words of --cuda-schedule.
  std::string text;
  /// "estimated", "measured" or "given".
  std::string source;
};

class Executor {
public:
  virtual ~Executor() = default;

  virtual const ProgramInfo &program() const = 0;
  /// "cpu", "cuda" or "reference".
  virtual std::string_view target() const = 0;
  /// What it runs on, for people: "AVX-512, 2 threads", or the name of a GPU.
  virtual std::string device() const = 0;

  virtual std::optional<ScheduleChoice> schedule() const { return std::nullopt; }

  /// Takes effect at the next `start`.
  virtual void setInstruments(Instruments instruments) = 0;
  /// The kernels of a generation in order, with their totals since `start`, if they were timed.
  virtual Expected<std::vector<KernelTime>> kernelTimes() { return std::vector<KernelTime>(); }

  /// Begins a run, or begins again, with generation 0. `params` follows `program().params`.
  virtual Expected<Progress> start(uint64_t seed, std::span<const Tensor> params,
                                   const TrackSink &sink) = 0;
  /// Runs up to `generations` more; fewer if a check ends the run, and none if one already has.
  /// `limitEvaluations` and `ownPace` give two more reasons for fewer.
  virtual Expected<Progress> advance(uint32_t generations, const TrackSink &sink) = 0;
  /// Where the count of evaluations varies: whether `advance` can end with the generation that
  /// reaches a limit. The limit holds until the next `start`, and UINT64_MAX is none.
  virtual bool canLimitEvaluations() const { return false; }
  virtual void limitEvaluations(uint64_t /*limit*/) {}
  /// How many generations to ask for, if `advance` ends by itself after a moment, with fewer.
  virtual std::optional<uint32_t> ownPace() const { return std::nullopt; }
  /// Goes on from a snapshot of the run that `start` began. That call is still needed, since a
  /// generation may use values of generation 0 that are no states.
  virtual Expected<void> restore(const Snapshot &snapshot) = 0;
  /// A state as the last generation left it. `index` follows `program().states`.
  virtual Expected<Tensor> readState(size_t index) = 0;
  /// The same bytes in pieces, so that a target can spare the host a copy of a whole state.
  virtual Expected<void> scanState(size_t index, const PieceSink &sink) {
    return readState(index).map([&](const Tensor &state) { sink(0, state.data); });
  }

  /// Gives up the generation in progress, which may be in an endless loop. The one call that
  /// another thread may make while `start` or `advance` runs: they then return an error of kind
  /// Interrupted, and the sink gets no generation that may have been cut short. Until the next
  /// `start`, which forgets the request, `advance` fails in the same way.
  virtual void abandon() {}

  /// For a program that calls any. It must stay the same from `start` on. After an error of its
  /// own, which `start` or `advance` then returns, the states are lost until the next `start`.
  std::shared_ptr<ExternHandler> externs;
  /// The ranks that share this run, if it is shared.
  Cluster *cluster = nullptr;

protected:
  Expected<void> checkExternsAreBound() const {
    if (!externs && !program().externs.empty())
      return badInput("the extern objective '{}' is not bound", program().externs.front().name);
    return {};
  }
};

inline Expected<std::vector<Tensor>> readStates(Executor &executor) {
  std::vector<Tensor> states;
  for (size_t i = 0; i < executor.program().states.size(); ++i) {
    Expected<Tensor> state = executor.readState(i);
    EVOC_TRY(state);
    states.push_back(std::move(*state));
  }
  return states;
}

} // namespace evoc

#endif
