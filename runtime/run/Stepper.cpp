#include "runtime/run/Stepper.h"

#include "runtime/support/Hash.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace evoc {

static Error describeAbandonment(const ProgramInfo &program, uint32_t generation,
                                 double graceSeconds) {
  std::set<int> lines(program.loopLines.begin(), program.loopLines.end());
  if (!program.externs.empty())
    return {Error::Kind::Interrupted,
            fmt::format("generation {} was abandoned, because it had not ended {:g} s after the "
                        "interrupt",
                        generation, graceSeconds)};
  const bool hasOthers = lines.erase(0) > 0;
  std::string loops = fmt::format(
      "{} {} of {}", lines.size() == 1 ? "the loop on line" : "a loop on one of the lines",
      fmt::join(lines, ", "), program.sourcePath);
  if (lines.empty())
    loops = "a loop in an imported function";
  else if (hasOthers)
    loops += ", or one in an imported function,";
  return {Error::Kind::Interrupted,
          fmt::format("generation {} was abandoned, because it had not ended {:g} s after the "
                      "interrupt; {} may be endless",
                      generation, graceSeconds, loops)};
}

Stepper::Stepper(Executor &executor, uint64_t seed, std::span<const Tensor> params,
                 Observer onGeneration)
    : executor(executor), seed(seed), params(params) {
  if (executor.externs)
    journal.emplace(executor);
  sink = [this, observer = std::move(onGeneration)](uint32_t generation,
                                                    std::span<const std::byte> slot) {
    const uint64_t before = record.evaluations;
    readSlot(record, this->executor.program(), generation, slot);
    completedCount = generation + 1;
    idleCount = generation > 0 && record.evaluations == before ? idleCount + 1 : 0;
    if (journal) {
      const double now = secondsSince(began);
      longestSeconds = std::max<double>(longestSeconds, now - generationBegan.exchange(now));
    }
    if (observer)
      observer(record);
  };
}

Expected<void> Stepper::watch(const std::atomic<bool> &interrupted, double seconds) {
  if (!journal && executor.program().loopLines.empty())
    return {};
  graceSeconds = seconds;
  return watchdog.watch(interrupted, seconds);
}

void Stepper::limitSeconds(std::optional<double> seconds) {
  generationBegan = secondsSince(began);
  deadline = journal && seconds ? generationBegan + *seconds : INFINITY;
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
  EVOC_TRY(accept(journal ? journal->startAgain(seed, params, initialScores, readFirst)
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
  hasStates = true;
  stopHeld = hasStopped;
  completedCount = snapshot.generation + 1;
  return {};
}

Expected<void> Stepper::advance(uint32_t generations, std::optional<uint64_t> evaluations) {
  executor.limitEvaluations(evaluations.value_or(UINT64_MAX));
  EVOC_TRY(markJournal());
  hasStates = wentBack = false;
  generationBegan = secondsSince(began);
  const Expected<Progress> progress = executor.advance(generations, sink);
  return !progress && journal && !isDiscarded ? goBack(progress.error()) : accept(progress);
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
  if (progress->haltedBy && !program.checks[*progress->haltedBy].isStop)
    return tl::unexpected(describeFault(program.checks[*progress->haltedBy], progress->generation));
  stopHeld = progress->haltedBy.has_value();
  hasStates = true;
  return {};
}

/// Not while rows keep failing, since the run may have to go back to before them.
Expected<void> Stepper::markJournal() {
  const double now = secondsSince(began);
  if (!journal ||
      (marked && (!marks.isDue(record.generation, now) || journal->firstFailedGeneration())))
    return {};
  journal->mark({});
  marked.reset();
  Expected<std::vector<Tensor>> states = readStates(executor);
  EVOC_TRY(states);
  journal->mark({record.generation, record.evaluations, std::move(*states)});
  marked = record;
  marks.noteWritten(now, secondsSince(began));
  return {};
}

Expected<void> Stepper::goBack(const Error &error) {
  const bool wasInterrupted = error.kind == Error::Kind::Interrupted;
  if (!wasInterrupted && !journal->hasFailed())
    return tl::unexpected(error);
  unwatch();
  uint32_t generation = record.generation;
  if (const std::optional<uint32_t> failed = journal->firstFailedGeneration();
      failed && !wasInterrupted)
    generation = std::max(*failed, marked->generation + 1) - 1;
  record = *marked;
  // The other ranks may be anywhere, so this one goes back alone.
  Cluster *const cluster = std::exchange(executor.cluster, nullptr);
  const Expected<void> rewound =
      journal->rewind(seed, params, generation, [&](uint32_t each, auto slot) {
        readSlot(record, executor.program(), each, slot);
      });
  executor.cluster = cluster;
  hasStates = rewound.has_value();
  wentBack = wasInterrupted;
  // The scores of the generation that was given up must not be played again.
  marked.reset();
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
                    journal ? journal->initialScores() : ""};
}

void readSlot(Record &record, const ProgramInfo &program, uint32_t generation,
              std::span<const std::byte> slot) {
  record.generation = generation;
  record.evaluations = program.initialEvaluations + generation * program.evaluationsPerGeneration;
  if (program.evaluationsOffsetBytes)
    std::memcpy(&record.evaluations, &slot[*program.evaluationsOffsetBytes], sizeof(uint64_t));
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

Error describeFault(const CheckInfo &check, uint32_t generation) {
  std::string message = fmt::format("{}:{}:{}: error: {} (in generation {})", check.file,
                                    check.line, check.column, check.message, generation);
  if (!check.sourceLine.empty()) {
    message += fmt::format("\n{}\n", check.sourceLine);
    // Columns count bytes. The caret needs a space for each character, and the same tabs.
    for (char c : check.sourceLine.substr(0, std::max(check.column, 1) - 1))
      if ((c & 0xc0) != 0x80)
        message += c == '\t' ? '\t' : ' ';
    message += '^';
  }
  return {Error::Kind::Failure, message};
}

} // namespace evoc
