#include "tools/evoc/Loading.h"

#include "compiler/LineMapper.h"
#include "compiler/reference/ReferenceExecutor.h"
#include "runtime/cpu/CpuExecutor.h"
#include "runtime/cuda/CudaExecutor.h"
#include "runtime/cuda/Schedule.h"
#include "runtime/run/Executors.h"
#include "runtime/run/Request.h"
#include "runtime/support/Host.h"

namespace evoc {

Expected<std::shared_ptr<const Graph>> loadQuietly(const CommandOptions &options,
                                                   SourceOptions source) {
  source.defines = options.defines;
  source.inputs = options.run.inputs;
  source.precision = options.precision.value_or("f32");
  source.witnessedCheck = options.witnessedCheck;
  return readProgram(options.path, source);
}

static Expected<std::shared_ptr<const Graph>> load(const CommandOptions &options,
                                                   const SourceOptions &source) {
  auto graph = loadQuietly(options, source);
  EVOC_TRY(graph);
  for (const Remark &warning : (*graph)->warnings)
    if (options.run.speaks())
      reportWarning(warning);
  return graph;
}

Expected<std::shared_ptr<const Graph>> loadProgram(const CommandOptions &options) {
  return load(options, {});
}

static Expected<std::shared_ptr<const Graph>> loadWithSettings(CommandOptions &options,
                                                               const Settings &stored) {
  const size_t givenDefines = options.defines.size(), givenInputs = options.run.inputs.size();
  options.precision = options.precision.value_or(stored.precision);
  for (const auto &[name, value] : stored.defines)
    assignUnlessGiven(options.defines, name, value);
  adoptInputs(options.run, stored, options.path);
  SourceOptions source{.storedDefines = options.defines.size() - givenDefines,
                       .storedInputs = options.run.inputs.size() - givenInputs};
  for (const Settings::Input &input : stored.inputs)
    if (!input.type.shape.empty())
      source.storedRows[input.name] = input.type.shape[0];
  Expected<std::shared_ptr<const Graph>> graph = load(options, source);
  if (graph)
    settleParams(options.run, (*graph)->info, &stored);
  else if (source.storedDefines + source.storedInputs > 0)
    graph.error().message += "\nnote: the -D and --input of the stored run apply here too";
  return graph;
}

Lowering loweringOf(const CommandOptions &options, bool isForGpu) {
  MemoryLimit limit = MemoryLimit::of(options.run.memoryLimitBytes, isForGpu);
  // A witness keeps an individual for each row, which the limit has not allowed for.
  limit.isStrict = !options.witnessedCheck;
  return {limit, options.isSharded || options.run.isShared()};
}

Expected<CachedPlan> compileFor(const std::shared_ptr<const Graph> &graph, const Targets &targets,
                                const CommandOptions &options) {
  if (!options.run.skipsCache)
    return compileWithCache(graph, options.level(), targets);
  return compile(graph, options.level(), targets).map([](auto plan) {
    return CachedPlan{std::move(plan)};
  });
}

/// With no limit of the user's, a program that the target cannot hold gets a second try in chunks.
/// To ask a GPU first what it has would slow the start of all other programs.
static Expected<Runnable> makeCompiled(const std::shared_ptr<const Graph> &graph, Targets targets,
                                       const CommandOptions &options) {
  // The cache keeps no lines.
  const auto lines = options.run.profile && !targets.cuda ? std::make_shared<LineMap>() : nullptr;
  Expected<CachedPlan> compiled =
      lines ? compileWithLines(graph, options.level(), targets, *lines).map([](auto plan) {
        return CachedPlan{std::move(plan)};
      })
            : compileFor(graph, targets, options);
  EVOC_TRY(compiled);
  auto executor = createExecutor(compiled->plan, targets.cuda ? "cuda" : "cpu", options.run);
  if (executor) {
    Preparation preparation{.wasInCache = compiled->wasInCache,
                            .lines = lines,
                            .sampler = lines ? startSampling(**executor) : nullptr};
    return Runnable{std::move(*executor), compiled->plan, std::move(preparation)};
  }
  // The rest is for the driver's modules and graphs, or for the system.
  const uint64_t usableBytes =
      (targets.cuda ? freeCudaMemoryBytes().value_or(UINT64_MAX) : hostMemoryBytes()) / 8 * 7;
  // On a GPU, it may be the kernels' stacks that do not fit.
  if ((!targets.cuda && compiled->plan->arenaBytes <= usableBytes) ||
      targets.lowering.memoryLimit.bytes <= usableBytes || !targets.lowering.memoryLimit.isStrict)
    return tl::unexpected(executor.error());
  targets.lowering.memoryLimit = {usableBytes, /*isStrict=*/false, /*coversStacks=*/targets.cuda};
  return makeCompiled(graph, targets, options);
}

static Expected<Runnable> makeInterpreted(const std::shared_ptr<const Graph> &graph,
                                          const RunOptions &options, bool findsNan) {
  if (options.memoryLimitBytes)
    return badInput("the reference has no arena to limit; use --target cpu or cuda");
  auto externs = bindExterns(graph->info, "reference", options);
  EVOC_TRY(externs);
  reference::NanFinder::WarningSink onNan;
  if (findsNan)
    onNan = [](const Remark &warning) { reportWarning(warning); };
  return reference::createExecutor(graph, onNan).map([&](auto executor) {
    executor->externs = *externs;
    executor->cluster = options.isShared() ? options.cluster : nullptr;
    return Runnable{std::move(executor)};
  });
}

static Expected<Targets> targetsOf(const CommandOptions &options, bool isForGpu) {
  Expected<codegen::Processor> processor = codegen::findProcessor(options.run.cpu);
  EVOC_TRY(processor);
  Targets targets = isForGpu ? Targets{.cuda = true} : Targets{.processors = {*processor}};
  targets.lowering = loweringOf(options, isForGpu);
  targets.hasAllVariants = cuda::needsAllVariants(options.run.cudaSchedule);
  return targets;
}

/// For one process, and with no extern bound.
static Expected<std::unique_ptr<Executor>> makeWitness(const Graph &original,
                                                       CommandOptions options,
                                                       const std::string &target, uint32_t check) {
  const auto graph = rereadProgram(original, check);
  EVOC_TRY(graph);
  if (target == "reference")
    return reference::createExecutor(*graph);
  options.witnessedCheck = check;
  options.isSharded = false;
  options.run.cluster = nullptr;
  options.run.cudaSchedule = "estimated";
  return targetsOf(options, target == "cuda")
      .and_then([&](const Targets &targets) { return compileFor(*graph, targets, options); })
      .and_then([&](const CachedPlan &compiled) {
        return createUnboundExecutor(compiled.plan, target, options.run);
      });
}

Expected<Runnable> makeRunnable(const std::shared_ptr<const Graph> &graph,
                                const CommandOptions &options) {
  EVOC_TRY(resolveParams(graph->info, options.run.assignments));
  if (options.findsNan && options.run.target != "auto" && options.run.target != "reference")
    return badInput("--find-nan runs on the reference, which gives the bits of every target; leave "
                    "out --target");
  const Expected<std::string> target = options.findsNan ? "reference" : chooseTarget(options.run);
  EVOC_TRY(target);
  const Expected<Targets> targets = targetsOf(options, *target == "cuda");
  EVOC_TRY(targets);
  Expected<Runnable> runnable = *target == "reference"
                                    ? makeInterpreted(graph, options.run, options.findsNan)
                                    : makeCompiled(graph, *targets, options);
  if (runnable)
    runnable->makeWitness = [graph, options, name = *target](uint32_t check) {
      return makeWitness(*graph, options, name, check);
    };
  return runnable;
}

Expected<Runnable> makeRunnable(CommandOptions &options, const Settings *stored) {
  EVOC_TRY(codegen::findProcessor(options.run.cpu));
  auto graph = stored ? loadWithSettings(options, *stored) : loadProgram(options);
  EVOC_TRY(graph);
  return makeRunnable(*graph, options);
}

} // namespace evoc
