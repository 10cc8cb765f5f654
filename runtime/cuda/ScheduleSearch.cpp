#include "runtime/cuda/ScheduleSearch.h"

#include "runtime/cuda/TrackSlots.h"

#include <cmath>

namespace evoc::cuda {

/// A sample is long beside the delay of one launch of a graph.
constexpr double sampleSeconds = 0.002;
constexpr size_t samplesOfEach = 3;
/// A rival must take less than this share of the time to win, and loses at once at the greater.
constexpr double winningShare = 0.97, hopelessShare = 1.5;

ScheduleSearch::ScheduleSearch(std::span<const Choice> choices, Schedule best, size_t triedWays)
    : bestSchedule(std::move(best)), tried(triedWays) {
  for (const Choice &choice : choices)
    for (size_t way = 1; way < choice.triedWays; ++way)
      ways.emplace_back(choice, choice.ways[way]);
}

uint32_t ScheduleSearch::sampleGenerations() const {
  const double wanted = generationSeconds > 0 ? std::ceil(sampleSeconds / generationSeconds) : 1;
  return std::bit_ceil(static_cast<uint32_t>(std::min<double>(wanted, mostGenerationsPerLaunch)));
}

bool ScheduleSearch::beginTrial() {
  // In one block no other choice matters.
  if (tried < ways.size() && runsInOneBlock(bestSchedule) &&
      ways[tried].first.name != launchesChoice)
    tried = ways.size();
  if (tried >= ways.size())
    return false;
  const bool expectsGain = tried == 0 && ways[0].first.expectsGain;
  if (runSeconds < std::max(leastSeconds, (expectsGain ? 1 : secondsPerLostSecond) * lostSeconds))
    return false;
  rival = bestSchedule;
  choose(rival, ways[tried].first, ways[tried].second);
  trialGenerations = sampleGenerations();
  return true;
}

ScheduleSearch::Turn ScheduleSearch::next(uint32_t generations) {
  if (phase == Phase::Waiting && beginTrial())
    phase = Phase::Probing;
  isSample = phase != Phase::Waiting && generations >= trialGenerations;
  if (!isSample) {
    turnGenerations = generations;
    // To read the clock would slow a caller that asks for a few generations at a time.
    return {bestSchedule, generations, tried < ways.size() && generations >= sampleGenerations()};
  }
  turnGenerations = phase == Phase::Probing ? 1 : trialGenerations;
  return {phase == Phase::TimingBest ? bestSchedule : rival, turnGenerations, true};
}

void ScheduleSearch::note(double seconds, bool isSteady) {
  runSeconds += seconds;
  if (!isSample || phase == Phase::TimingBest)
    generationSeconds = seconds / turnGenerations;
  else
    lose(std::max(seconds - turnGenerations * generationSeconds, 0.0));
  if (!isSample || (!isSteady && phase != Phase::Probing))
    return;
  if (phase == Phase::Probing) {
    // One generation shows a way that is far too slow for a whole sample. It also has to warm up.
    phase = Phase::TimingBest;
    if (seconds > 2 * hopelessShare * (generationSeconds + sampleSeconds))
      endTrial();
  } else if (phase == Phase::TimingBest) {
    bestSamples.push_back(seconds);
    phase = Phase::TimingRival;
  } else {
    rivalSamples.push_back(seconds);
    phase = Phase::TimingBest;
    judge();
  }
}

void ScheduleSearch::judge() {
  auto medianOf = [](std::vector<double> samples) {
    std::ranges::sort(samples);
    return samples[(samples.size() - 1) / 2];
  };
  const double share = medianOf(rivalSamples) / medianOf(bestSamples);
  if (share < hopelessShare && rivalSamples.size() < samplesOfEach)
    return;
  if (share < winningShare) {
    bestSchedule = rival;
    generationSeconds *= share;
  }
  endTrial();
}

void ScheduleSearch::endTrial() {
  ++tried;
  phase = Phase::Waiting;
  bestSamples.clear();
  rivalSamples.clear();
}

} // namespace evoc::cuda
