#include "runtime/check/Divergence.h"

#include "runtime/support/Hash.h"

#include <algorithm>

namespace evoc {

DivergenceFinder::DivergenceFinder(const Recording &first, const Settings &second)
    : first(first), states(match("state", first.settings.states, second.states)),
      tracks(match("track", first.settings.tracks, second.tracks)) {}

DivergenceFinder::Pairs DivergenceFinder::match(std::string_view noun,
                                                const std::vector<Settings::Value> &ofFirst,
                                                const std::vector<Settings::Value> &ofSecond) {
  Pairs pairs;
  std::vector<bool> isTaken(ofSecond.size());
  auto isNamedIn = [](const std::vector<Settings::Value> &values, const Settings::Value &value) {
    return std::ranges::count(values, value.name, &Settings::Value::name) > 0;
  };
  for (size_t i = 0; i < ofFirst.size(); ++i) {
    const Settings::Value &value = ofFirst[i];
    const bool keepsName = isNamedIn(ofSecond, value);
    size_t j = 0;
    while (j < ofSecond.size() &&
           (isTaken[j] || ofSecond[j].type != value.type ||
            (keepsName ? ofSecond[j].name != value.name : isNamedIn(ofFirst, ofSecond[j]))))
      ++j;
    if (j < ofSecond.size()) {
      isTaken[j] = true;
      pairs.emplace_back(i, j);
    } else {
      onlyInFirst.push_back(fmt::format("{} {} ({})", noun, value.name, value.type.toString()));
    }
  }
  for (size_t j = 0; j < ofSecond.size(); ++j)
    if (!isTaken[j])
      onlyInSecond.push_back(
          fmt::format("{} {} ({})", noun, ofSecond[j].name, ofSecond[j].type.toString()));
  return pairs;
}

void DivergenceFinder::add(const Record &record) {
  lastGeneration = record.generation;
  const uint32_t index = record.generation - first.records.front().generation;
  if (index >= first.records.size() || hasSeenEnough())
    return;
  ++comparedGenerations;
  const Record &expected = first.records[index];
  Divergence found{record.generation};
  for (auto [i, j] : states)
    if (expected.hashes[i] != record.hashes[j])
      found.states.push_back(first.settings.states[i].name);
  for (auto [i, j] : tracks) {
    Tensor actual = record.tracks[j];
    canonicalizeNans(actual);
    if (auto mismatch = findMismatch(first.settings.tracks[i].name, expected.tracks[i], actual))
      found.values.push_back(*mismatch);
  }
  if (expected.evaluations != record.evaluations)
    found.values.push_back({"the number of evaluations", std::to_string(expected.evaluations),
                            std::to_string(record.evaluations)});
  if (earliest && !found.values.empty())
    visible = std::move(found);
  else if (!earliest && (!found.states.empty() || !found.values.empty()))
    earliest = std::move(found);
}

void DivergenceFinder::finish(std::string_view stoppedBy) {
  const uint32_t firstEnd = first.records.back().generation;
  const bool firstStops = first.end->stoppedBy == "stop", secondStops = stoppedBy == "stop";
  if (earliest || !lastGeneration || (*lastGeneration == firstEnd && firstStops == secondStops))
    return;
  auto describe = [](uint32_t end, bool stops) {
    return fmt::format("generation {}{}", end, stops ? " by `stop when`" : "");
  };
  earliest = {std::min(firstEnd, *lastGeneration),
              {},
              {{"the end of the run", describe(firstEnd, firstStops),
                describe(*lastGeneration, secondStops)}}};
}

} // namespace evoc
