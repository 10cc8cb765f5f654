#include "runtime/check/Comparison.h"

#include "runtime/run/Run.h"
#include "runtime/support/Hash.h"
#include "runtime/support/ValueText.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace evoc {
namespace {

/// What a generation leaves behind. After a fault that is only the fault.
struct Outcome {
  Progress progress;
  std::vector<Tensor> states;
  std::optional<Record> record;
};

Expected<Outcome> runGeneration(Executor &executor, uint32_t generation, uint64_t seed,
                                std::span<const Tensor> params) {
  const ProgramInfo &program = executor.program();
  Outcome outcome;
  TrackSink sink = [&](uint32_t, std::span<const std::byte> slot) {
    readSlot(outcome.record.emplace(), program, generation, slot);
  };
  Expected<Progress> progress =
      generation == 0 ? executor.start(seed, params, sink) : executor.advance(1, sink);
  EVOC_TRY(progress);
  outcome.progress = *progress;
  if (progress->haltedBy && !program.checks[*progress->haltedBy].isStop)
    return Outcome{*progress};
  if (progress->generation != generation || !outcome.record)
    return runFailure("internal error: {} did not complete generation {}", executor.target(),
                      generation);
  Expected<std::vector<Tensor>> states = readStates(executor);
  EVOC_TRY(states);
  outcome.states = std::move(*states);
  std::ranges::for_each(outcome.states, canonicalizeNans);
  std::ranges::for_each(outcome.record->tracks, canonicalizeNans);
  return outcome;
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

std::optional<Difference> findDifference(const ProgramInfo &program, const Outcome &expected,
                                         const Outcome &actual) {
  const uint32_t generation = expected.progress.generation;
  // A stop condition parts only after a value has, and the value says more.
  if (expected.record && actual.record) {
    for (size_t i = 0; i < program.states.size(); ++i)
      if (auto found = findMismatch(program.states[i].name, expected.states[i], actual.states[i]))
        return Difference{*found, generation, program.states[i].name};
    const Record &wanted = *expected.record, &got = *actual.record;
    for (size_t i = 0; i < program.tracks.size(); ++i)
      if (auto found = findMismatch(program.tracks[i].name, wanted.tracks[i], got.tracks[i]))
        return Difference{*found, generation, program.tracks[i].name};
    if (wanted.evaluations != got.evaluations)
      return Difference{{"the number of evaluations", std::to_string(wanted.evaluations),
                         std::to_string(got.evaluations)},
                        generation};
  }
  if (expected.progress.haltedBy != actual.progress.haltedBy)
    return Difference{{"the end of the run", describeEnd(program, expected.progress),
                       describeEnd(program, actual.progress)},
                      generation};
  return std::nullopt;
}

} // namespace

std::optional<Mismatch> findMismatch(const std::string &name, const Tensor &expected,
                                     const Tensor &actual) {
  if (expected.data == actual.data)
    return std::nullopt;
  const ElementType element = expected.type.element;
  const int64_t elementBytes = sizeInBytes(element);
  const int64_t flat =
      (std::ranges::mismatch(expected.data, actual.data).in1 - expected.data.begin()) /
      elementBytes;
  Mismatch mismatch{describeElement(name, expected.type, flat)};
  appendElement(mismatch.expected, element, &expected.data[flat * elementBytes]);
  appendElement(mismatch.actual, element, &actual.data[flat * elementBytes]);
  return mismatch;
}

Expected<Comparison> compareExecutors(Executor &reference, std::span<Executor *const> others,
                                      uint64_t seed, std::span<const Tensor> params,
                                      uint32_t generations,
                                      const std::function<void(uint32_t)> &onProgress) {
  Comparison comparison{.differences = std::vector<std::optional<Difference>>(others.size())};
  std::optional<Snapshot> before;
  for (uint32_t generation = 0; generation <= generations; ++generation) {
    if (onProgress)
      onProgress(generation);
    Expected<Outcome> expected = runGeneration(reference, generation, seed, params);
    EVOC_TRY(expected);
    comparison.progress = expected->progress;
    if (expected->record)
      comparison.evaluations = expected->record->evaluations;
    bool anyAgree = false;
    for (size_t i = 0; i < others.size(); ++i) {
      if (comparison.differences[i])
        continue;
      Expected<Outcome> actual = runGeneration(*others[i], generation, seed, params);
      EVOC_TRY(actual);
      comparison.differences[i] = findDifference(reference.program(), *expected, *actual);
      if (comparison.differences[i])
        comparison.differences[i]->before = before;
      anyAgree |= !comparison.differences[i];
    }
    if (comparison.progress.haltedBy || !anyAgree)
      break;
    before = {generation, comparison.evaluations, std::move(expected->states)};
  }
  return comparison;
}

} // namespace evoc
