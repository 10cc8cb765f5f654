#include "tools/evoc/compare/Terms.h"

#include "runtime/run/Goal.h"
#include "runtime/run/Request.h"
#include "runtime/support/Hash.h"
#include "tools/evoc/Loading.h"

#include <fmt/ranges.h>

#include <set>

namespace evoc::compare {
namespace {

using Graphs = std::vector<std::shared_ptr<const Graph>>;

/// Those that hold scores come first.
std::vector<std::string> scalarTracksOf(const ProgramInfo &program) {
  std::vector<std::string> names;
  for (bool holdsScores : {true, false})
    for (const TrackInfo &track : program.tracks)
      if (track.type.elementCount() == 1 && track.holdsScores == holdsScores)
        names.push_back(track.name);
  return names;
}

/// `wanted` is empty, NAME, or a name for each with commas between.
Expected<std::vector<std::string>> chooseTracks(const Graphs &graphs, llvm::StringRef wanted) {
  std::vector<std::vector<std::string>> offered;
  std::vector<std::string> names;
  for (const auto &graph : graphs) {
    if (offered.emplace_back(scalarTracksOf(graph->info)).empty())
      return badInput("{} tracks no single number to compare; add one, as in `track best = min(F)`",
                      graph->info.sourcePath);
    names.push_back(offered.back().front());
  }
  if (wanted.empty()) {
    for (const std::string &name : offered.front())
      if (llvm::all_of(offered, [&](const auto &own) { return llvm::is_contained(own, name); }))
        return std::vector(graphs.size(), name);
    auto tracksAScore = [](const auto &graph) {
      return llvm::any_of(graph->info.tracks, [](const TrackInfo &track) {
        return track.holdsScores && track.type.elementCount() == 1;
      });
    };
    if (llvm::all_of(graphs, tracksAScore))
      return names;
    return badInput("the programs share no track's name; choose one of each, as in --track {}",
                    fmt::join(names, ","));
  }
  names.assign(llvm::split(wanted, ',').begin(), llvm::split(wanted, ',').end());
  if (names.size() == 1)
    names.resize(graphs.size(), wanted.str());
  if (names.size() != graphs.size())
    return badInput("--track takes one name, or one for each of the {} algorithms", graphs.size());
  for (auto [graph, own, name] : llvm::zip(graphs, offered, names))
    if (!llvm::is_contained(own, name))
      return badInput("{} tracks no single number named '{}'; it has {}", graph->info.sourcePath,
                      name, fmt::join(own, ", "));
  return names;
}

bool evaluates(const std::shared_ptr<const Graph> &graph) {
  return graph->info.evaluationsOffsetBytes || graph->info.evaluationsPerGeneration > 0;
}

/// In the generations of the options, on their seed.
Expected<uint64_t> evaluationsSpentBy(const std::shared_ptr<const Graph> &graph,
                                      CommandOptions options) {
  const ProgramInfo &program = graph->info;
  if (!program.evaluationsOffsetBytes)
    return program.initialEvaluations +
           options.run.budget.generations.value_or(Budget::defaultGenerations) *
               program.evaluationsPerGeneration;
  options.run.cluster = nullptr;
  const Expected<Runnable> runnable = makeRunnable(graph, options);
  EVOC_TRY(runnable);
  Expected<RunResult> result =
      makeRequest(program, options.run).and_then([&](const RunRequest &request) {
        return runProgram(*runnable->executor, request);
      });
  if (!result)
    result.error().message +=
        fmt::format("\nnote: that was with --seed {}", options.run.seed.value_or(0));
  return result.map([](const RunResult &reached) { return reached.evaluations; });
}

/// Without one of evaluations, it is what the thriftiest spends in so many generations.
Expected<std::optional<uint64_t>> chooseBudget(const Graphs &graphs,
                                               llvm::ArrayRef<CommandOptions> options,
                                               std::optional<uint64_t> given) {
  if (llvm::none_of(graphs, evaluates) && !given)
    return std::nullopt;
  if (const auto idle = llvm::find_if_not(graphs, evaluates); idle != graphs.end())
    return badInput("the generations of {} evaluate no objective, so no number of evaluations can "
                    "be set for it",
                    (*idle)->info.sourcePath);
  uint64_t least = given.value_or(UINT64_MAX);
  for (size_t i = 0; i < graphs.size() && !given; ++i) {
    const Expected<uint64_t> spent = evaluationsSpentBy(graphs[i], options[i]);
    EVOC_TRY(spent);
    least = std::min(least, *spent);
  }
  return least;
}

/// The graph stands for the source, its imports and the library, and no comment changes it.
std::string keyOf(const Graph &graph, const RunRequest &request, const RunOptions &options,
                  const std::string &track) {
  std::string text = fmt::format(
      "{} {} {} {} {}\n", numericsVersion, track, request.budget.evaluations.value_or(0),
      request.budget.generations.value_or(Budget::defaultGenerations), options.externs.bindings);
  for (const Tensor &param : request.params)
    text += formatHash(hashTensor(param));
  llvm::raw_string_ostream stream(text);
  graph.module.get().print(stream, mlir::OpPrintingFlags().assumeVerified());
  return hashTextWidely(text);
}

Expected<void> settleCell(Cell &cell, CommandOptions &options, const Graph &graph) {
  if (cell.budget)
    options.run.budget = {.evaluations = cell.budget};
  settleParams(options.run, graph.info, nullptr);
  const Expected<RunRequest> request = makeRequest(graph.info, options.run);
  EVOC_TRY(request);
  EVOC_TRY(goalOf(options.run.budget, graph.info));
  cell.key = keyOf(graph, *request, options.run, cell.track);
  return {};
}

} // namespace

bool isAsSettled(const Cell &cell, const CommandOptions &options, const Graph &graph) {
  const Expected<RunRequest> request = makeRequest(graph.info, options.run);
  return request && keyOf(graph, *request, options.run, cell.track) == cell.key;
}

Error blameCell(Error error, const Results &results, size_t cell, std::optional<uint64_t> seed) {
  const std::string &label = results.cells[cell].label,
                    &problem = results.problems[cell / results.algorithms.size()];
  if (seed || !problem.empty() || error.message.find(label) == std::string::npos)
    error.message +=
        fmt::format("\nnote: that was for {}{}{}{}", label, problem.empty() ? "" : ", on ", problem,
                    seed ? fmt::format(", with --seed {}", *seed) : "");
  return error;
}

Expected<void> settleTerms(Design &design, const std::string &wantedTracks) {
  Results &results = design.results;
  const size_t width = results.algorithms.size();
  std::set<std::string> warned;
  for (size_t first = 0; first < results.cells.size(); first += width) {
    Graphs graphs;
    for (size_t cell = first; cell < first + width; ++cell) {
      const CommandOptions &options = design.options[cell];
      const auto graph = loadQuietly(options);
      const auto params = graph.and_then(
          [&](const auto &read) { return resolveParams(read->info, options.run.assignments); });
      if (!params)
        return tl::unexpected(blameCell(params.error(), results, cell));
      for (const Remark &warning : (*graph)->warnings)
        if (warned.insert(warning.text).second && options.run.speaks())
          reportWarning(warning);
      graphs.push_back(*graph);
      llvm::append_range(design.readPaths, (*graph)->info.readPaths);
    }
    const auto tracks = chooseTracks(graphs, wantedTracks);
    EVOC_TRY(tracks);
    const auto budget = chooseBudget(graphs, llvm::ArrayRef(design.options).slice(first, width),
                                     results.cells[first].budget);
    EVOC_TRY(budget);
    for (size_t column = 0; column < width; ++column) {
      Cell &cell = results.cells[first + column];
      cell.track = (*tracks)[column];
      cell.budget = *budget;
      if (Expected<void> settled =
              settleCell(cell, design.options[first + column], *graphs[column]);
          !settled)
        return tl::unexpected(blameCell(settled.error(), results, first + column));
    }
  }
  return {};
}

} // namespace evoc::compare
