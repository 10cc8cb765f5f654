// evoc check.
#include "compiler/Pipeline.h"
#include "compiler/reference/ReferenceExecutor.h"
#include "runtime/Comparison.h"
#include "runtime/cpu/CpuExecutor.h"
#include "runtime/cpu/Host.h"
#include "runtime/cuda/CudaExecutor.h"
#include "runtime/formats/ValueText.h"
#include "tools/evoc/Commands.h"

namespace evoc {
namespace {

struct Candidate {
  int optimizationLevel;
  std::unique_ptr<Executor> executor;
};

struct Outcome {
  std::shared_ptr<const Graph> graph;
  std::vector<Candidate> candidates;
  /// Why CUDA is not among them, unless the user left it out.
  std::string withoutCuda;
  Comparison comparison;

  bool isSame() const {
    return llvm::none_of(comparison.differences, [](auto &found) { return found.has_value(); });
  }
};

Expected<Targets> findTargets(const RunOptions &options, std::string &withoutCuda) {
  if (options.target == "reference")
    return badInput("check compares with the reference, so --target takes cpu or cuda");
  Targets targets;
  if (options.target != "cpu") {
    Expected<std::string> device = findCudaDevice();
    targets.cuda = device.has_value();
    if (options.target == "cuda")
      return device.map([&](auto &) { return targets; });
    withoutCuda = device ? "" : device.error().message;
  }
  Expected<codegen::Processor> processor = codegen::findProcessor(options.cpu);
  EVOC_TRY(processor);
  targets.processors.push_back(*processor);
  if (options.cpu.empty() && processor->level != "x86-64-v3")
    targets.processors.push_back(*codegen::findProcessor("x86-64-v3"));
  return targets;
}

Expected<void> addCandidates(Outcome &outcome, int level, const Targets &targets, int threads) {
  Expected<Kernels> kernels = lowerToKernels(outcome.graph, level);
  EVOC_TRY(kernels);
  Expected<std::shared_ptr<const Plan>> plan = generateCode(*kernels, targets);
  EVOC_TRY(plan);
  auto add = [&](Expected<std::unique_ptr<Executor>> executor) -> Expected<void> {
    EVOC_TRY(executor);
    outcome.candidates.push_back({level, std::move(*executor)});
    return {};
  };
  std::set<int> threadCounts = threads > 0 ? std::set{threads} : std::set{1, availableCores()};
  for (const codegen::Processor &processor : targets.processors)
    for (int count : threadCounts)
      EVOC_TRY(add(createCpuExecutor(*plan, {count, processor.level})));
  return targets.cuda ? add(createCudaExecutor(*plan)) : Expected<void>();
}

Expected<Outcome> check(const CommandOptions &options) {
  Expected<std::shared_ptr<const Graph>> graph = loadProgram(options);
  EVOC_TRY(graph);
  Expected<std::vector<Tensor>> params = resolveParams((*graph)->info, options.run.assignments);
  EVOC_TRY(params);
  Outcome outcome{*graph};
  Expected<Targets> targets = findTargets(options.run, outcome.withoutCuda);
  EVOC_TRY(targets);
  Expected<std::unique_ptr<Executor>> reference = reference::createExecutor(*graph);
  EVOC_TRY(reference);
  for (int level : {0, 2})
    if (options.optimizationLevel.value_or(level) == level)
      EVOC_TRY(addCandidates(outcome, level, *targets, options.run.threads));

  auto others = llvm::map_to_vector(outcome.candidates,
                                    [](const Candidate &each) { return each.executor.get(); });
  Expected<Comparison> comparison =
      compareExecutors(**reference, others, options.run.seed, *params,
                       options.run.budget.generations.value_or(Budget::defaultGenerations));
  EVOC_TRY(comparison);
  outcome.comparison = std::move(*comparison);
  return outcome;
}

std::string formatText(const Outcome &outcome, uint64_t seed) {
  std::string text =
      fmt::format("{}, seed {}, generations 0 to {}, against the reference:\n",
                  outcome.graph->info.sourcePath, seed, outcome.comparison.progress.generation);
  for (auto [candidate, found] : llvm::zip(outcome.candidates, outcome.comparison.differences)) {
    text += fmt::format("  {:<9}  -O{} {} ({})\n", found ? "DIFFERENT" : "same",
                        candidate.optimizationLevel, candidate.executor->target(),
                        candidate.executor->device());
    if (found)
      text += fmt::format("{:13}generation {}, {}: expected {}, found {}\n", "", found->generation,
                          found->place, found->expected, found->actual);
  }
  if (!outcome.withoutCuda.empty())
    text += fmt::format("  {:<9}  cuda: {}\n", "not run", outcome.withoutCuda);
  return text;
}

std::string formatJson(const Outcome &outcome, uint64_t seed) {
  std::vector<std::string> entries;
  for (auto [candidate, found] : llvm::zip(outcome.candidates, outcome.comparison.differences)) {
    std::string difference =
        found ? fmt::format(R"({{"generation":{},"place":{},"expected":{},"found":{}}})",
                            found->generation, jsonString(found->place),
                            jsonString(found->expected), jsonString(found->actual))
              : "null";
    entries.push_back(fmt::format(
        R"({{"target":{},"device":{},"optimization_level":{},"difference":{}}})",
        jsonString(candidate.executor->target()), jsonString(candidate.executor->device()),
        candidate.optimizationLevel, difference));
  }
  return fmt::format(R"({{"same":{},"generations":{},"seed":{},"targets":[{}]}})"
                     "\n",
                     outcome.isSame(), outcome.comparison.progress.generation, seed,
                     fmt::join(entries, ","));
}

} // namespace

int checkCommand(const CommandOptions &options) {
  Expected<Outcome> outcome = check(options);
  if (!outcome)
    return reportError(outcome.error());
  int status =
      printResult((options.run.json ? formatJson : formatText)(*outcome, options.run.seed));
  if (status != exitSuccess)
    return status;
  if (!outcome->isSame())
    return exitDifference;
  // To agree on a fault proves nothing about the generations after it.
  auto [generation, haltedBy] = outcome->comparison.progress;
  if (haltedBy && !outcome->graph->info.checks[*haltedBy].isStop)
    return reportError(describeFault(outcome->graph->info.checks[*haltedBy], generation));
  return exitSuccess;
}

} // namespace evoc
