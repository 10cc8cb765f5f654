#include "runtime/externs/Journal.h"

#include <cstring>

namespace evoc {

class ExternJournal::Recorder final : public ExternHandler {
public:
  Recorder(std::shared_ptr<ExternHandler> inner, const ProgramInfo &program)
      : inner(std::move(inner)), program(program) {}

  Delivery deliveryOf(uint32_t number) const override { return inner->deliveryOf(number); }
  std::vector<ExternTally> tallies() const override { return inner->tallies(); }
  void clearTallies() override { inner->clearTallies(); }

  Expected<void> evaluate(const ExternBatch &batch) override {
    const ExternInfo &info = program.externs[batch.number];
    const size_t bytes = batch.rows * info.y.bytes();
    if (unplayed) {
      if (unplayed->size() < bytes)
        return badInput("the stored scores of '{}' do not fit the program", info.name);
      std::memcpy(batch.y, unplayed->data(), bytes);
      unplayed->remove_prefix(bytes);
      return {};
    }
    Expected<void> done = inner->evaluate(batch);
    hasFailed = !done;
    EVOC_TRY(done);
    (batch.generation == 0 ? initial : recent).append(reinterpret_cast<char *>(batch.y), bytes);
    callHasScores =
        (batch.firstRow > 0 && callHasScores) || countFailedRows(info, batch) < batch.rows;
    if (!batch.endsCall)
      return {};
    if (failedOnEnd == 0)
      firstFailedGeneration = batch.generation;
    failedOnEnd = callHasScores ? 0 : failedOnEnd + batch.firstRow + batch.rows;
    return {};
  }

  template <class Work> Expected<Progress> replay(std::string_view scores, const Work &work) {
    unplayed = scores;
    Expected<Progress> progress = work();
    unplayed.reset();
    return progress;
  }

  std::shared_ptr<ExternHandler> inner;
  /// Of generation 0, and since the mark.
  std::string initial, recent;
  bool hasFailed = false;
  int64_t failedOnEnd = 0;
  uint32_t firstFailedGeneration = 0;

private:
  const ProgramInfo &program;
  bool callHasScores = false;
  std::optional<std::string_view> unplayed;
};

ExternJournal::ExternJournal(Executor &executor)
    : executor(executor),
      recorder(std::make_shared<Recorder>(executor.externs, executor.program())) {
  executor.externs = recorder;
}

ExternJournal::~ExternJournal() { executor.externs = recorder->inner; }

const std::string &ExternJournal::initialScores() const { return recorder->initial; }

Expected<Progress> ExternJournal::startAgain(uint64_t seed, std::span<const Tensor> params,
                                             std::string scores, const TrackSink &sink) {
  recorder->initial = std::move(scores);
  return recorder->replay(recorder->initial, [&] { return executor.start(seed, params, sink); });
}

void ExternJournal::mark() {
  recorder->recent.clear();
  recorder->failedOnEnd = 0;
}

bool ExternJournal::hasFailed() const { return recorder->hasFailed; }

// A longer stretch of NaN has not stopped the run, so it is the objective's own answer.
std::optional<uint32_t> ExternJournal::firstFailedGeneration() const {
  if (recorder->failedOnEnd == 0 || recorder->failedOnEnd >= leastFatalRows)
    return std::nullopt;
  return recorder->firstFailedGeneration;
}

Expected<Progress> ExternJournal::replay(Executor &target, bool isInitial,
                                         const std::function<Expected<Progress>()> &work) {
  target.externs = recorder;
  return recorder->replay(isInitial ? recorder->initial : recorder->recent, work);
}

} // namespace evoc
