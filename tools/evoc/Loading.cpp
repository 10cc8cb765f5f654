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

static Expected<std::shared_ptr<const Graph>> load(const CommandOptions &options,
                                                   SourceOptions source) {
  source.defines = options.defines;
  source.inputs = options.run.inputs;
  source.precision = options.precision.value_or("f32");
  auto graph = readProgram(options.path, source);
  EVOC_TRY(graph);
  for (const std::string &warning : (*graph)->warnings)
    if (options.run.speaks())
      fmt::print(stderr, "{}\n", warning);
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
  return {MemoryLimit::of(options.run.memoryLimitBytes, isForGpu),
          options.isSharded || options.run.isShared()};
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
                                          const RunOptions &options) {
  if (options.memoryLimitBytes)
    return badInput("the reference has no arena to limit; use --target cpu or cuda");
  auto externs = bindExterns(graph->info, "reference", options);
  EVOC_TRY(externs);
  return reference::createExecutor(graph).map([&](auto executor) {
    executor->externs = *externs;
    executor->cluster = options.isShared() ? options.cluster : nullptr;
    return Runnable{std::move(executor)};
  });
}

Expected<Runnable> makeRunnable(CommandOptions &options, const Settings *stored) {
  Expected<codegen::Processor> processor = codegen::findProcessor(options.run.cpu);
  EVOC_TRY(processor);
  auto graph = stored ? loadWithSettings(options, *stored) : loadProgram(options);
  EVOC_TRY(graph);
  EVOC_TRY(resolveParams((*graph)->info, options.run.assignments));
  Expected<std::string> target = chooseTarget(options.run);
  EVOC_TRY(target);
  if (*target == "reference")
    return makeInterpreted(*graph, options.run);
  Targets targets = *target == "cuda" ? Targets{.cuda = true} : Targets{.processors = {*processor}};
  targets.lowering = loweringOf(options, targets.cuda);
  targets.hasAllVariants = cuda::needsAllVariants(options.run.cudaSchedule);
  return makeCompiled(*graph, targets, options);
}

} // namespace evoc
