// Decides under which schedule a run makes its next generations. It tries one other way of one
// choice at a time, in turns with the best so far, and keeps it if it is faster.
#ifndef EVOC_RUNTIME_CUDA_SCHEDULESEARCH_H
#define EVOC_RUNTIME_CUDA_SCHEDULESEARCH_H

#include "runtime/cuda/Schedule.h"

namespace evoc::cuda {

class ScheduleSearch {
public:
  /// No run measures before it has had so long on the GPU, and so many times as long as it has lost
  /// to loading code, building graphs and slower ways.
  static constexpr double leastSeconds = 0.25, secondsPerLostSecond = 10;

  struct Turn {
    Schedule schedule;
    uint32_t generations = 0;
    /// If so, `note` must follow.
    bool isTimed = false;
  };

  /// The first `triedWays` of the other ways are left out.
  ScheduleSearch(std::span<const Choice> choices, Schedule best, size_t triedWays);

  const Schedule &best() const { return bestSchedule; }
  size_t triedWays() const { return tried; }

  /// Of at most so many generations.
  Turn next(uint32_t generations);
  /// The GPU's time for the last turn. It is `isSteady` unless the GPU waited for a graph.
  void note(double seconds, bool isSteady);
  void lose(double seconds) { lostSeconds += seconds; }
  /// For a way whose code cannot be loaded.
  void rejectRival() { endTrial(); }

private:
  enum class Phase { Waiting, Probing, TimingBest, TimingRival };

  uint32_t sampleGenerations() const;
  bool beginTrial();
  void judge();
  void endTrial();

  std::vector<std::pair<Choice, std::string>> ways;
  Schedule bestSchedule, rival;
  size_t tried;
  Phase phase = Phase::Waiting;
  uint32_t turnGenerations = 0, trialGenerations = 0;
  /// Whether the last turn was one of the phase's, and not just the rest of what was asked for.
  bool isSample = false;
  double runSeconds = 0, lostSeconds = 0, generationSeconds = 0;
  std::vector<double> bestSamples, rivalSamples;
};

} // namespace evoc::cuda

#endif
