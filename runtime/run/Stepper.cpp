#include "runtime/run/Stepper.h"

#include "runtime/support/Hash.h"

#include <algorithm>
#include <cstring>

namespace evoc {

static uint64_t evaluationsAfter(const ProgramInfo &program, uint32_t generation,
                                 std::span<const std::byte> slot) {
  uint64_t count = program.initialEvaluations + generation * program.evaluationsPerGeneration;
  if (program.evaluationsOffsetBytes)
    std::memcpy(&count, &slot[*program.evaluationsOffsetBytes], sizeof count);
  return count;
}

Stepper::Stepper(Executor &executor, uint64_t seed, std::span<const Tensor> params,
                 Observer onGeneration)
    : executor(executor), seed(seed), params(params), onGeneration(std::move(onGeneration)) {}

void Stepper::printTo(Printer *wanted, std::string prefix) {
  printer = executor.program().logs.empty() ? nullptr : wanted;
  printPrefix = std::move(prefix);
}

void Stepper::receive(uint32_t generation, std::span<const std::byte> slot) {
  const ProgramInfo &program = executor.program();
  const uint64_t before = record.evaluations, after = evaluationsAfter(program, generation, slot);
  pastBudget = after > budget ? after : 0;
  if (pastBudget > 0)
    return;
  readSlot(record, program, generation, slot);
  completedCount = generation + 1;
  idleCount = generation > 0 && after == before ? idleCount + 1 : 0;
  lastCount = after > before ? after - before : lastCount;
  if (replay.journal) {
    const double now = secondsSince(began);
    longestSeconds = std::max<double>(longestSeconds, now - generationBegan.exchange(now));
  }
  if (printer)
    printer->print(program, generation, slot, printPrefix);
  if (onGeneration)
    onGeneration(record);
}

Expected<void> Stepper::watch(const std::atomic<bool> &interrupted, double seconds) {
  if (!replay.journal && executor.program().loopLines.empty())
    return {};
  graceSeconds = seconds;
  return watchdog.watch(interrupted, seconds);
}

void Stepper::limitSeconds(std::optional<double> seconds) {
  generationBegan = secondsSince(began);
  deadline = replay.journal && seconds ? generationBegan + *seconds : INFINITY;
}

bool Stepper::isOverdue() const {
  constexpr double leastSeconds = 2, leastFirstSeconds = 30, mostGrowth = 3;
  const double now = secondsSince(began);
  const double patience =
      longestSeconds > 0 ? std::max(leastSeconds, mostGrowth * longestSeconds) : leastFirstSeconds;
  return now > deadline && now - generationBegan > patience;
}

Expected<void> Stepper::start() { return accept(executor.start(seed, params, sink)); }

/// Moves out the stored tensor of that name, if there is one.
static std::optional<Tensor> takeNamed(const std::string &name,
                                       const std::vector<Settings::Value> &names,
                                       std::vector<Tensor> &tensors) {
  auto found = std::ranges::find(names, name, &Settings::Value::name);
  return found == names.end() ? std::nullopt
                              : std::optional(std::move(tensors[found - names.begin()]));
}

Expected<void> Stepper::resume(Checkpoint &checkpoint) {
  const ProgramInfo &program = executor.program();
  auto &[settings, stored, tracks, hasStopped, initialScores] = checkpoint;
  const TrackSink readFirst = [&](uint32_t generation, std::span<const std::byte> slot) {
    readSlot(record, program, generation, slot);
  };
  EVOC_TRY(accept(replay.journal
                      ? replay.journal->startAgain(seed, params, initialScores, readFirst)
                      : executor.start(seed, params, readFirst)));
  hasStates = false;
  Snapshot snapshot{stored.generation, stored.evaluations};
  for (const StateInfo &state : program.states) {
    std::optional<Tensor> kept = takeNamed(state.name, settings.states, stored.states);
    Expected<Tensor> value = kept ? std::move(*kept) : executor.readState(snapshot.states.size());
    EVOC_TRY(value);
    snapshot.states.push_back(std::move(*value));
  }
  EVOC_TRY(executor.restore(snapshot));
  record = {snapshot.generation, snapshot.evaluations, std::move(record.tracks)};
  for (size_t i = 0; i < program.tracks.size(); ++i)
    if (std::optional<Tensor> kept = takeNamed(program.tracks[i].name, settings.tracks, tracks))
      record.tracks[i] = std::move(*kept);
  hasStates = replay.wasResumed = true;
  stopHeld = hasStopped;
  completedCount = snapshot.generation + 1;
  return {};
}

Expected<void> Stepper::advance(uint32_t generations, std::optional<uint64_t> evaluations) {
  budget =
      executor.program().evaluationsOffsetBytes ? evaluations.value_or(UINT64_MAX) : UINT64_MAX;
  const Expected<uint64_t> pause = replay.prepare(record, budget, lastCount);
  EVOC_TRY(pause);
  executor.limitEvaluations(*pause);
  hasStates = wentBack = false;
  pastBudget = 0;
  generationBegan = secondsSince(began);
  Expected<Progress> progress = executor.advance(generations, sink);
  // Nor does a fault count, in a generation that is taken back.
  if (progress && budget != UINT64_MAX && !progress->faultSlot.empty())
    if (const uint64_t count =
            evaluationsAfter(executor.program(), progress->generation, progress->faultSlot);
        count > budget)
      pastBudget = count;
  if (progress && pastBudget > 0)
    progress = replay.goBackTo(record.generation, /*isLost=*/false).map([&] {
      return Progress{record.generation};
    });
  return !progress && replay.marked() && replay.journal && !isDiscarded ? goBack(progress.error())
                                                                        : accept(progress);
}

Expected<void> Stepper::accept(const Expected<Progress> &progress) {
  const ProgramInfo &program = executor.program();
  const bool isAbandoned = !progress && progress.error().kind == Error::Kind::Interrupted;
  if (isAbandoned && isOverdue())
    return runFailure("generation {} had not ended when the time was up", completedCount);
  if (isAbandoned)
    return tl::unexpected(describeAbandonment(program, completedCount, graceSeconds));
  EVOC_TRY(progress);
  if (progress->haltedBy && *progress->haltedBy >= program.checks.size())
    return runFailure("the run was ended by check {}, which the program does not have",
                      *progress->haltedBy);
  if (progress->haltedBy && !program.checks[*progress->haltedBy].isStop) {
    fault = *progress;
    if (printer)
      printer->print(program, fault->generation, fault->faultSlot, printPrefix,
                     /*passesLimit=*/printPrefix.empty());
    return tl::unexpected(describeFault(program.checks[*fault->haltedBy], fault->generation));
  }
  stopHeld = progress->haltedBy.has_value();
  hasStates = true;
  return {};
}

std::optional<uint32_t> Stepper::openFault() const {
  return fault && replay.isAtHand() ? fault->haltedBy : std::nullopt;
}

std::string Stepper::explainFault(Executor &witness) {
  if (!fault || witness.program().codeHash != executor.program().codeHash)
    return {};
  const Expected<Progress> again = replay.repeatOn(witness, fault->generation);
  return again && again->generation == fault->generation && again->haltedBy == fault->haltedBy
             ? describeWitness(witness.program(), again->faultSlot)
             : "";
}

Expected<void> Stepper::goBack(const Error &error) {
  const bool wasInterrupted = error.kind == Error::Kind::Interrupted;
  if (!wasInterrupted && !replay.journal->hasFailed())
    return tl::unexpected(error);
  unwatch();
  uint32_t generation = record.generation;
  record = *replay.marked();
  if (const std::optional<uint32_t> failed = replay.journal->firstFailedGeneration();
      failed && !wasInterrupted)
    generation = std::max(*failed, record.generation + 1) - 1;
  const Expected<void> rewound =
      replay.goBackTo(generation, /*isLost=*/true, [&](uint32_t each, auto slot) {
        readSlot(record, executor.program(), each, slot);
      });
  hasStates = rewound.has_value();
  wentBack = wasInterrupted;
  return wasInterrupted ? rewound : tl::unexpected(error);
}

Expected<uint64_t> Stepper::hashStates() const {
  const std::vector<StateInfo> &states = executor.program().states;
  std::vector<uint64_t> hashes(states.size());
  for (size_t i = 0; i < hashes.size(); ++i)
    EVOC_TRY(executor.scanState(i, [&](uint64_t offsetBytes, std::span<const std::byte> piece) {
      hashes[i] += hashPiece(states[i].type.element, piece, offsetBytes);
    }));
  return combineHashes(hashes);
}

Expected<Checkpoint> Stepper::makeCheckpoint(Settings settings) const {
  Expected<std::vector<Tensor>> states = readStates(executor);
  EVOC_TRY(states);
  return Checkpoint{std::move(settings),
                    {record.generation, record.evaluations, std::move(*states)},
                    record.tracks,
                    stopHeld,
                    replay.journal ? replay.journal->initialScores() : ""};
}

void readSlot(Record &record, const ProgramInfo &program, uint32_t generation,
              std::span<const std::byte> slot) {
  record.generation = generation;
  record.evaluations = evaluationsAfter(program, generation, slot);
  record.tracks.resize(program.tracks.size());
  for (size_t i = 0; i < program.tracks.size(); ++i) {
    const TrackInfo &track = program.tracks[i];
    std::span<const std::byte> bytes = slot.subspan(track.offsetBytes, track.type.bytes());
    record.tracks[i].type = track.type;
    record.tracks[i].data.assign(bytes.begin(), bytes.end());
  }
  std::span<const std::byte> hashes = slot.subspan(program.trackSlotBytes);
  record.hashes.resize(hashes.size() / sizeof(uint64_t));
  std::ranges::copy(hashes, reinterpret_cast<std::byte *>(record.hashes.data()));
}

} // namespace evoc
