// Runs a program on the reference and on every target, and says where each leaves the reference.
#include "compiler/Pipeline.h"
#include "compiler/reference/ReferenceExecutor.h"
#include "compiler/report/Culprit.h"
#include "runtime/cuda/CudaExecutor.h"
#include "runtime/cuda/Schedule.h"
#include "runtime/externs/Memo.h"
#include "runtime/run/Executors.h"
#include "runtime/run/Request.h"
#include "runtime/support/Host.h"
#include "runtime/support/PlainText.h"
#include "tools/evoc/Loading.h"
#include "tools/evoc/check/Finding.h"

#include <fmt/ranges.h>

namespace evoc {
namespace {

struct Candidate {
  report::Suspect suspect;
  std::unique_ptr<Executor> executor;
  /// On a GPU, unless it is just the estimated one.
  std::string schedule;

  std::string name() const {
    return fmt::format("-O{} {} ({}){}{}", suspect.plan->optimizationLevel, executor->target(),
                       executor->device(), schedule.empty() ? "" : " with ", schedule);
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
  if (options.cpu.empty() && processor->level == "x86-64-v4")
    targets.processors.push_back(*codegen::findProcessor("x86-64-v3"));
  return targets;
}

/// For "all": the estimated one, and enough others for every way of every choice to run.
std::vector<std::string> schedulesToCheck(const Plan &plan, const std::string &asked) {
  if (asked != "all")
    return {asked};
  const std::vector<cuda::Choice> choices = cuda::choicesOf(plan);
  std::vector<std::string> texts;
  std::set<cuda::Schedule> seen;
  for (const char *text :
       {"", "launches=block", "launches=joined", "launches=apart",
        "launches=apart,rows=thread,sort=count", "launches=apart,rows=warp,sort=merge",
        "launches=apart,rows=block,sort=radix"})
    if (auto schedule = cuda::parseSchedule(choices, text);
        schedule && seen.insert(*schedule).second)
      texts.emplace_back(text);
  return texts;
}

/// `suspect` has all but a plan and a way to run it.
Expected<void> addCandidates(std::vector<Candidate> &candidates, report::Suspect suspect, int level,
                             Targets targets, const RunOptions &given) {
  const int threads = given.threads;
  // The kernels of -O0 are other ones, and stand for no schedule but their own.
  const std::string asked = level > 0 ? given.cudaSchedule : "";
  targets.hasAllVariants = asked == "all" || cuda::needsAllVariants(asked);
  targets.lowering.memoryLimit = {suspect.memoryLimitBytes, /*isStrict=*/level > 0};
  Expected<std::shared_ptr<const Plan>> plan = compile(suspect.graph, level, targets);
  EVOC_TRY(plan);
  suspect.plan = *plan;
  auto add = [&](RunOptions options) -> Expected<void> {
    const std::string schedule = options.cudaSchedule;
    if (schedule.empty())
      options.cudaSchedule = "estimated";
    suspect.createExecutor = [own = options](std::shared_ptr<const Plan> compiled) mutable {
      // The search for a culprit runs some of the steps, which one block cannot.
      if (own.cudaSchedule.find("launches=block") != std::string::npos)
        own.cudaSchedule = "estimated";
      return createUnboundExecutor(std::move(compiled), own.target, own);
    };
    Expected<std::unique_ptr<Executor>> executor =
        createUnboundExecutor(suspect.plan, options.target, options);
    EVOC_TRY(executor);
    (*executor)->externs = suspect.externs;
    candidates.push_back({suspect, std::move(*executor), schedule});
    return {};
  };
  std::set<int> threadCounts = threads > 0 ? std::set{threads} : std::set{1, availableCores()};
  for (const codegen::Processor &processor : targets.processors)
    for (int count : threadCounts)
      EVOC_TRY(add({.target = "cpu", .threads = count, .cpu = processor.level}));
  if (targets.cuda)
    for (const std::string &schedule : schedulesToCheck(**plan, asked))
      EVOC_TRY(add({.target = "cuda", .cudaSchedule = schedule}));
  return {};
}

std::string describe(const Mismatch &mismatch) {
  return printable(
      fmt::format("{}: expected {}, found {}", mismatch.place, mismatch.expected, mismatch.actual));
}

Json toJson(const Mismatch &mismatch) {
  return {{"place", mismatch.place}, {"expected", mismatch.expected}, {"found", mismatch.actual}};
}

std::string describe(const report::Culprit &culprit, const Graph &graph) {
  std::string text = fmt::format("they part in {} {}, at {}",
                                 culprit.kernels.size() == 1 ? "kernel" : "the loop of the kernels",
                                 fmt::join(culprit.kernels, ", "), describe(culprit.mismatch));
  for (unsigned line : culprit.lines)
    text += printable(fmt::format("  {}:{}: {}", graph.info.sourcePath, line,
                                  llvm::StringRef(graph.sourceLines.at(line - 1)).trim().str()))
                .insert(0, "\n");
  if (culprit.fusedLines.size() > culprit.lines.size())
    text += fmt::format("\n  with the lines {} fused into it", fmt::join(culprit.fusedLines, ", "));
  return text;
}

/// Adds the kernel and the lines to `json` too.
Expected<std::string> explain(const Candidate &candidate, const Difference &difference,
                              Json &json) {
  Expected<std::optional<report::Culprit>> found =
      report::findCulprit(candidate.suspect, difference.before);
  EVOC_TRY(found);
  json = {{"generation", difference.generation}, {"name", orNull(difference.name)}};
  json.update(toJson(difference));
  json["cause"] = nullptr;
  const std::string text =
      fmt::format("generation {}, {}\n", difference.generation, describe(difference));
  if (!*found)
    return text + "no kernel went wrong when that generation ran again: the fault is a race, or "
                  "lies in a pass before fusion or in a whole run's block";
  const report::Culprit &culprit = **found;
  json["cause"] = {{"kernels", culprit.kernels},
                   {"source_lines", culprit.lines},
                   {"fused_lines", culprit.fusedLines}};
  json["cause"].update(toJson(culprit.mismatch));
  return text + describe(culprit, *candidate.suspect.graph);
}

void addCase(Finding &finding, std::string_view label, TestCase added) {
  finding.text += fmt::format("  {:<9}  {}\n", label, added.name);
  if (!added.message.empty())
    for (llvm::StringRef line : llvm::split(added.message, '\n'))
      finding.text += fmt::format("{:13}{}\n", "", line.str());
  finding.cases.push_back(std::move(added));
}

Expected<void> addCase(Finding &finding, const Candidate &candidate,
                       const std::optional<Difference> &difference) {
  Json json{{"target", candidate.executor->target()},
            {"device", candidate.executor->device()},
            {"optimization_level", candidate.suspect.plan->optimizationLevel},
            {"difference", nullptr}};
  if (const std::optional<ScheduleChoice> schedule = candidate.executor->schedule())
    json["cuda_schedule"] = schedule->text;
  if (difference) {
    Expected<std::string> message = explain(candidate, *difference, json["difference"]);
    EVOC_TRY(message);
    addCase(finding, "DIFFERENT", {candidate.name(), TestCase::Outcome::Failed, *message});
    finding.differs = true;
  } else {
    addCase(finding, "same", {candidate.name()});
  }
  finding.json["targets"].push_back(std::move(json));
  return {};
}

} // namespace

Expected<Finding> checkTargets(const CommandOptions &options) {
  Expected<std::shared_ptr<const Graph>> graph = loadProgram(options);
  EVOC_TRY(graph);
  const ProgramInfo &program = (*graph)->info;
  Expected<RunRequest> request = makeRequest(program, options.run);
  EVOC_TRY(request);
  std::string withoutCuda;
  Expected<Targets> targets = findTargets(options.run, withoutCuda);
  EVOC_TRY(targets);
  Expected<std::unique_ptr<Executor>> reference = reference::createExecutor(*graph);
  EVOC_TRY(reference);
  auto externs = bindExterns(program, "reference", options.run);
  EVOC_TRY(externs);
  (*reference)->externs = rememberScores(*externs, program);
  const uint64_t seed = request->seed;
  std::vector<Candidate> candidates;
  for (int level : {0, 2})
    if (options.optimizationLevel.value_or(level) == level)
      EVOC_TRY(addCandidates(candidates,
                             {.graph = *graph,
                              .seed = seed,
                              .params = request->params,
                              .memoryLimitBytes = options.run.memoryLimitBytes.value_or(UINT64_MAX),
                              .externs = (*reference)->externs},
                             level, *targets, options.run));

  auto others =
      llvm::map_to_vector(candidates, [](const Candidate &each) { return each.executor.get(); });
  const uint32_t generations = options.run.budget.generations.value_or(Budget::defaultGenerations);
  Expected<Comparison> comparison = compareExecutors(
      **reference, others, seed, request->params, generations, [&](uint32_t generation) {
        showProgress(fmt::format("generation {} of {}", generation, generations));
      });
  showProgress("");
  EVOC_TRY(comparison);

  const auto [generation, haltedBy, faultSlot] = comparison->progress;
  Finding finding{options.path,
                  fmt::format("{}, seed {}, generations 0 to {}, against the reference:\n",
                              printable(options.path), seed, generation),
                  {{"seed", seed}, {"generations", generation}}};
  for (auto [candidate, difference] : llvm::zip(candidates, comparison->differences))
    EVOC_TRY(addCase(finding, candidate, difference));
  if (!withoutCuda.empty())
    addCase(finding, "not run", {"cuda", TestCase::Outcome::Skipped, withoutCuda});
  // To agree on a fault proves nothing about the generations after it.
  if (!finding.differs && haltedBy && !program.checks[*haltedBy].isStop)
    finding.error = describeFault(program.checks[*haltedBy], generation);
  return finding;
}

} // namespace evoc
