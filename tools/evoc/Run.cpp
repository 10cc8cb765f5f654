// evoc run and evoc compile.
#include "compiler/Pipeline.h"
#include "compiler/reference/ReferenceExecutor.h"
#include "runtime/formats/Bundle.h"
#include "runtime/formats/Files.h"
#include "tools/evoc/Commands.h"

#include <chrono>

namespace evoc {

Expected<std::shared_ptr<const Graph>> loadProgram(const CommandOptions &options) {
  auto graph = readProgram(options.path, {options.defines, options.run.inputs, options.precision});
  EVOC_TRY(graph);
  for (const std::string &warning : (*graph)->warnings)
    fmt::print(stderr, "{}\n", warning);
  return graph;
}

static Expected<std::shared_ptr<const Plan>>
compile(std::shared_ptr<const Graph> graph, int optimizationLevel, const Targets &targets) {
  Expected<Kernels> kernels = lowerToKernels(std::move(graph), optimizationLevel);
  EVOC_TRY(kernels);
  return generateCode(*kernels, targets);
}

static Expected<std::unique_ptr<Executor>> prepareRun(const CommandOptions &options) {
  Expected<codegen::Processor> processor = codegen::findProcessor(options.run.cpu);
  EVOC_TRY(processor);
  Expected<std::shared_ptr<const Graph>> graph = loadProgram(options);
  EVOC_TRY(graph);
  EVOC_TRY(resolveParams((*graph)->info, options.run.assignments));
  Expected<std::string> target = chooseTarget(options.run);
  EVOC_TRY(target);
  if (*target == "reference")
    return reference::createExecutor(*graph);
  Targets targets = *target == "cuda" ? Targets{.cuda = true} : Targets{.processors = {*processor}};
  Expected<std::shared_ptr<const Plan>> plan = compile(*graph, options.level(), targets);
  EVOC_TRY(plan);
  return createExecutor(*plan, *target, options.run);
}

int runCommand(const CommandOptions &options) {
  auto began = std::chrono::steady_clock::now();
  Expected<std::unique_ptr<Executor>> executor = prepareRun(options);
  if (!executor)
    return reportError(executor.error());
  std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
  return runAndReport(**executor, options.run, elapsed.count());
}

static Expected<void> compileToBundle(const CommandOptions &options) {
  // Levels and not this machine's processor, so that a bundle is the same wherever it is made.
  std::vector<std::string> names{"x86-64-v3", "x86-64-v4"};
  if (!options.run.cpu.empty())
    names = {options.run.cpu};
  Targets targets{.cuda = true};
  for (const std::string &name : names) {
    Expected<codegen::Processor> processor = codegen::findProcessor(name);
    EVOC_TRY(processor);
    targets.processors.push_back(*processor);
  }
  Expected<std::shared_ptr<const Graph>> graph = loadProgram(options);
  EVOC_TRY(graph);
  EVOC_TRY(checkReplaceable(options.bundlePath));
  Expected<std::shared_ptr<const Plan>> plan = compile(*graph, options.level(), targets);
  EVOC_TRY(plan);
  return writeBundle(**plan, options.bundlePath);
}

int compileCommand(const CommandOptions &options) {
  Expected<void> written = compileToBundle(options);
  return written ? exitSuccess : reportError(written.error());
}

} // namespace evoc
