#include "runtime/Comparison.h"

#include "runtime/Hash.h"
#include "runtime/Run.h"
#include "runtime/formats/ValueText.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace evoc {
namespace {

/// What a generation leaves behind. After a fault that is only the fault.
struct Snapshot {
  Progress progress;
  /// The states, and then the tracks.
  std::vector<Tensor> values;
  std::optional<uint64_t> evaluations;
};

Expected<Snapshot> runGeneration(Executor &executor, uint32_t generation, uint64_t seed,
                                 std::span<const Tensor> params) {
  const ProgramInfo &program = executor.program();
  std::vector<Tensor> tracks;
  std::optional<uint64_t> evaluations;
  TrackSink sink = [&](uint32_t, std::span<const std::byte> slot) {
    evaluations = evaluationsAfter(program, generation, slot);
    for (const TrackInfo &track : program.tracks) {
      std::span<const std::byte> bytes = slot.subspan(track.offsetBytes, track.type.bytes());
      tracks.push_back({track.type, {bytes.begin(), bytes.end()}});
    }
  };
  Expected<Progress> progress =
      generation == 0 ? executor.start(seed, params, sink) : executor.advance(1, sink);
  EVOC_TRY(progress);
  Snapshot snapshot{*progress, {}, evaluations};
  if (progress->haltedBy && !program.checks[*progress->haltedBy].isStop)
    return snapshot;
  if (progress->generation != generation || tracks.size() != program.tracks.size())
    return runFailure("internal error: {} did not complete generation {}", executor.target(),
                      generation);
  for (size_t index = 0; index < program.states.size(); ++index) {
    Expected<Tensor> state = executor.readState(index);
    EVOC_TRY(state);
    snapshot.values.push_back(std::move(*state));
  }
  std::ranges::move(tracks, std::back_inserter(snapshot.values));
  std::ranges::for_each(snapshot.values, canonicalizeNans);
  return snapshot;
}

std::string describeEnd(const ProgramInfo &program, const Progress &progress) {
  if (!progress.haltedBy)
    return "it goes on";
  const CheckInfo &check = program.checks[*progress.haltedBy];
  return fmt::format("line {}: {}", check.line, check.message);
}

std::string describeElement(const std::string &name, const TensorType &type, int64_t flat) {
  std::vector<int64_t> index(type.shape.size());
  for (size_t axis = index.size(); axis-- > 0; flat /= type.shape[axis])
    index[axis] = flat % type.shape[axis];
  return index.empty() ? name : fmt::format("{}[{}]", name, fmt::join(index, ", "));
}

std::optional<Difference> findDifference(const ProgramInfo &program, const Snapshot &expected,
                                         const Snapshot &actual) {
  const uint32_t generation = expected.progress.generation;
  // A stop condition parts only after a value has, and the value says more.
  for (size_t i = 0; i < std::min(expected.values.size(), actual.values.size()); ++i) {
    const Tensor &wanted = expected.values[i], &found = actual.values[i];
    if (wanted.data == found.data)
      continue;
    const int64_t elementBytes = sizeInBytes(wanted.type.element);
    const int64_t flat =
        (std::ranges::mismatch(wanted.data, found.data).in1 - wanted.data.begin()) / elementBytes;
    const std::string &name = i < program.states.size()
                                  ? program.states[i].name
                                  : program.tracks[i - program.states.size()].name;
    Difference difference{generation, describeElement(name, wanted.type, flat), {}, {}};
    appendElement(difference.expected, wanted.type.element, &wanted.data[flat * elementBytes]);
    appendElement(difference.actual, wanted.type.element, &found.data[flat * elementBytes]);
    return difference;
  }
  if (expected.evaluations && actual.evaluations && expected.evaluations != actual.evaluations)
    return Difference{generation, "the number of evaluations",
                      std::to_string(*expected.evaluations), std::to_string(*actual.evaluations)};
  if (expected.progress.haltedBy != actual.progress.haltedBy)
    return Difference{generation, "the end of the run", describeEnd(program, expected.progress),
                      describeEnd(program, actual.progress)};
  return std::nullopt;
}

} // namespace

Expected<Comparison> compareExecutors(Executor &reference, std::span<Executor *const> others,
                                      uint64_t seed, std::span<const Tensor> params,
                                      uint32_t generations) {
  Comparison comparison{.differences = std::vector<std::optional<Difference>>(others.size())};
  for (uint32_t generation = 0; generation <= generations; ++generation) {
    Expected<Snapshot> expected = runGeneration(reference, generation, seed, params);
    EVOC_TRY(expected);
    comparison.progress = expected->progress;
    comparison.evaluations = expected->evaluations.value_or(comparison.evaluations);
    bool anyAgree = false;
    for (size_t i = 0; i < others.size(); ++i) {
      if (comparison.differences[i])
        continue;
      Expected<Snapshot> actual = runGeneration(*others[i], generation, seed, params);
      EVOC_TRY(actual);
      comparison.differences[i] = findDifference(reference.program(), *expected, *actual);
      anyAgree |= !comparison.differences[i];
    }
    if (comparison.progress.haltedBy || !anyAgree)
      break;
  }
  return comparison;
}

} // namespace evoc
