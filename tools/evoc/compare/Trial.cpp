// Settles what to measure and on which budget, and runs both programs on every seed.
#include "tools/evoc/compare/Trial.h"

#include "runtime/run/Request.h"
#include "tools/evoc/Loading.h"

#include <fmt/ranges.h>

namespace evoc {
namespace {

struct Entrant {
  std::unique_ptr<Executor> executor;
  RunOptions options;
  std::vector<Tensor> params;

  const ProgramInfo &program() const { return executor->program(); }
  Expected<void> planOver(std::optional<uint64_t> evaluations) {
    options.budget.evaluations = evaluations;
    settleParams(options, program(), nullptr);
    return makeRequest(program(), options).map([&](RunRequest request) {
      params = std::move(request.params);
    });
  }
  bool evaluates() const {
    return program().evaluationsOffsetBytes || program().evaluationsPerGeneration > 0;
  }
};

Expected<Entrant> prepare(CommandOptions options, const CompareOptions::Side &side) {
  options.path = side.path;
  llvm::append_range(options.defines, side.defines);
  llvm::append_range(options.run.assignments, side.assignments);
  llvm::append_range(options.run.inputs, side.inputs);
  Expected<Runnable> runnable = makeRunnable(options, nullptr);
  EVOC_TRY(runnable);
  Entrant entrant{std::move(runnable->executor), options.run};
  EVOC_TRY(entrant.planOver(std::nullopt));
  return entrant;
}

std::string labelOf(const CompareOptions::Side &side) {
  std::vector<std::string> words{side.path};
  for (const std::vector<std::string> *each : {&side.defines, &side.assignments, &side.inputs})
    llvm::append_range(words, *each);
  return fmt::to_string(fmt::join(words, " "));
}

/// Those that hold scores come first.
std::vector<std::string> scalarTracksOf(const ProgramInfo &program) {
  std::vector<std::string> names;
  for (bool holdsScores : {true, false})
    for (const TrackInfo &track : program.tracks)
      if (track.type.elementCount() == 1 && track.holdsScores == holdsScores)
        names.push_back(track.name);
  return names;
}

/// `wanted` is empty, NAME, or NAME,NAME for A and B.
Expected<std::array<std::string, 2>> chooseTracks(const std::array<Entrant, 2> &entrants,
                                                  const std::string &wanted) {
  const std::array offered{scalarTracksOf(entrants[0].program()),
                           scalarTracksOf(entrants[1].program())};
  for (size_t side : {0, 1})
    if (offered[side].empty())
      return badInput("{} tracks no single number to compare; add one, as in `track best = min(F)`",
                      entrants[side].program().sourcePath);
  if (wanted.empty()) {
    if (auto shared = std::ranges::find_first_of(offered[0], offered[1]);
        shared != offered[0].end())
      return std::array{*shared, *shared};
    auto tracksAScore = [](const Entrant &entrant) {
      return llvm::any_of(entrant.program().tracks, [](const TrackInfo &track) {
        return track.holdsScores && track.type.elementCount() == 1;
      });
    };
    if (llvm::all_of(entrants, tracksAScore))
      return std::array{offered[0].front(), offered[1].front()};
    return badInput("the programs share no track's name; choose one of each, as in --track {},{}",
                    offered[0].front(), offered[1].front());
  }
  const size_t comma = wanted.find(',');
  std::array names{wanted.substr(0, comma),
                   comma == std::string::npos ? wanted : wanted.substr(comma + 1)};
  for (size_t side : {0, 1})
    if (!llvm::is_contained(offered[side], names[side]))
      return badInput("{} tracks no single number named '{}'; it has {}",
                      entrants[side].program().sourcePath, names[side],
                      fmt::join(offered[side], ", "));
  return names;
}

/// The last generation that keeps within both limits.
Expected<Record> runOnce(const Entrant &entrant, uint64_t seed, uint32_t generations,
                         uint64_t evaluations) {
  const ProgramInfo &program = entrant.program();
  Record kept;
  Stepper stepper(*entrant.executor, seed, entrant.params, [&](const Record &record) {
    if (record.evaluations <= evaluations)
      kept = record;
  });
  for (Expected<void> went = stepper.start();;) {
    if (!went)
      return runFailure("{}\nnote: that was with --seed {}", went.error().message, seed);
    const Record &latest = stepper.last();
    if (latest.generation == 0 && latest.evaluations > evaluations)
      return badInput("{} evaluations are too few: generation 0 of {} alone takes {}", evaluations,
                      program.sourcePath, latest.evaluations);
    uint64_t batch = generations - latest.generation;
    if (program.evaluationsOffsetBytes)
      batch =
          std::min<uint64_t>(batch, latest.evaluations < evaluations &&
                                        stepper.idleGenerations() < Budget::mostIdleGenerations);
    else if (program.evaluationsPerGeneration > 0)
      batch =
          std::min(batch, (evaluations - latest.evaluations) / program.evaluationsPerGeneration);
    if (stepper.hasStopped() || batch == 0)
      return kept;
    went = stepper.advance(static_cast<uint32_t>(batch));
  }
}

/// What the thriftier of the two spends in so many generations.
Expected<uint64_t> evaluationsIn(const std::array<Entrant, 2> &entrants, uint64_t seed,
                                 uint32_t generations) {
  uint64_t least = UINT64_MAX;
  for (const Entrant &entrant : entrants) {
    const ProgramInfo &program = entrant.program();
    Expected<Record> last = Record{.evaluations = program.initialEvaluations +
                                                  generations * program.evaluationsPerGeneration};
    if (program.evaluationsOffsetBytes)
      last = runOnce(entrant, seed, generations, UINT64_MAX);
    EVOC_TRY(last);
    least = std::min(least, last->evaluations);
  }
  return least;
}

Expected<std::optional<uint64_t>> chooseBudget(const std::array<Entrant, 2> &entrants,
                                               const RunOptions &options) {
  const Budget &budget = options.budget;
  if (!entrants[0].evaluates() && !entrants[1].evaluates() && !budget.evaluations)
    return std::nullopt;
  for (const Entrant &entrant : entrants)
    if (!entrant.evaluates())
      return badInput("the generations of {} evaluate no objective, so no number of evaluations "
                      "can be set for it",
                      entrant.program().sourcePath);
  if (budget.evaluations)
    return budget.evaluations;
  return evaluationsIn(entrants, options.seed.value_or(0),
                       budget.generations.value_or(Budget::defaultGenerations));
}

Expected<void> addRun(Contender &contender, const Entrant &entrant, uint64_t seed,
                      uint32_t generations, uint64_t evaluations) {
  Expected<Record> last = runOnce(entrant, seed, generations, evaluations);
  EVOC_TRY(last);
  const std::vector<TrackInfo> &tracks = entrant.program().tracks;
  const size_t track =
      std::ranges::find(tracks, contender.track, &TrackInfo::name) - tracks.begin();
  contender.values.push_back(last->tracks[track].numberAt(0));
  contender.evaluations.push_back(last->evaluations);
  contender.generations.push_back(last->generation);
  return {};
}

} // namespace

Expected<Trial> runTrial(const CommandOptions &options) {
  std::array<CompareOptions::Side, 2> sides = options.compare.sides;
  if (sides[1].path.empty()) {
    sides[1].path = sides[0].path;
    if (labelOf(sides[0]) == labelOf(sides[1]))
      return badInput("give a second program, or a second setting as in --set-b NAME=V");
  }
  Trial trial{.firstSeed = options.run.seed.value_or(0),
              .isLargerBetter = options.compare.isLargerBetter};
  std::array<Entrant, 2> entrants;
  for (size_t side : {0, 1}) {
    Expected<Entrant> entrant = prepare(options, sides[side]);
    if (!entrant && entrant.error().message.find(sides[side].path) == std::string::npos)
      entrant.error().message += fmt::format("\nnote: that was for {}", sides[side].path);
    EVOC_TRY(entrant);
    entrants[side] = std::move(*entrant);
  }
  Expected<std::array<std::string, 2>> tracks = chooseTracks(entrants, options.compare.track);
  EVOC_TRY(tracks);
  for (size_t side : {0, 1})
    trial.contenders[side] = {labelOf(sides[side]), (*tracks)[side]};
  Expected<std::optional<uint64_t>> budget = chooseBudget(entrants, options.run);
  EVOC_TRY(budget);
  trial.evaluations = *budget;
  for (Entrant &entrant : entrants)
    EVOC_TRY(entrant.planOver(*budget));

  const uint32_t generations =
      trial.evaluations ? mostGenerations
                        : options.run.budget.generations.value_or(Budget::defaultGenerations);
  for (uint32_t run = 0; run < options.compare.runs; ++run) {
    showProgress(fmt::format("run {} of {}", run + 1, options.compare.runs));
    Expected<void> added;
    for (size_t side = 0; side < 2 && added; ++side)
      added = addRun(trial.contenders[side], entrants[side], trial.firstSeed + run, generations,
                     trial.evaluations.value_or(UINT64_MAX));
    showProgress("");
    EVOC_TRY(added);
  }
  return trial;
}

} // namespace evoc
